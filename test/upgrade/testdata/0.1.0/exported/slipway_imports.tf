# Written by `slipway export`.
# Once `terraform apply` has run, this file can go. It needs Terraform 1.5 or any OpenTofu.
# slipway: {"format":1,"stack":"default","clusters":["projects/exported-project/locations/us-central1-a/clusters/main"]}

import {
  to = google_container_cluster.main
  id = "projects/exported-project/locations/us-central1-a/clusters/main"
}
