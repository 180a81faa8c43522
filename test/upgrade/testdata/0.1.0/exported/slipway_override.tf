# Written by `slipway export`.
# An import cannot read these arguments back as they are written, and Terraform
# would replace running clusters and pools to mend that. Keep this file, and commit it.
# Each list replaces the resource's own ignore_changes, so it repeats those entries.

resource "google_container_cluster" "main" {
  lifecycle {
    ignore_changes = [initial_node_count]
  }
}
