# One zonal cluster and one pool. The guides change it through its variables.

variable "project" { default = "demo-project" }
variable "name" { default = "shop" }
variable "control_plane_version" { default = "1.34" }
variable "node_version" { default = null }
variable "machine_type" { default = "e2-standard-4" }
variable "spot" { default = false }

variable "billing_labels" {
  type    = map(string)
  default = {}
}

provider "google" {
  project = var.project
}

resource "google_container_cluster" "main" {
  name               = var.name
  location           = "us-central1-a"
  min_master_version = var.control_plane_version

  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false

  release_channel {
    channel = "REGULAR"
  }
}

resource "google_container_node_pool" "web" {
  name       = "web"
  cluster    = google_container_cluster.main.id
  version    = var.node_version
  node_count = 3

  node_config {
    machine_type    = var.machine_type
    disk_size_gb    = 50
    spot            = var.spot
    resource_labels = var.billing_labels
  }
}
