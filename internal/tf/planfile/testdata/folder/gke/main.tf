variable "name" {}
variable "network" {}
variable "account" {}

resource "google_container_cluster" "main" {
  name               = var.name
  location           = "europe-west1"
  network            = var.network
  initial_node_count = 1

  node_config {
    service_account = var.account
  }
}

output "id" { value = google_container_cluster.main.id }
