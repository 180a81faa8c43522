provider "google" {
  project = "adopted-project"
}

resource "random_id" "suffix" {
  byte_length = 2
}

resource "google_container_cluster" "main" {
  name                     = "shop-${random_id.suffix.hex}"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "jobs" {
  name_prefix = "jobs-"
  cluster     = google_container_cluster.main.id
  node_count  = 1
}
