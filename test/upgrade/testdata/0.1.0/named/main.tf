provider "google" {
  project = "named-project"
}

resource "random_pet" "name" {}

resource "google_container_cluster" "main" {
  name                = "shop-${random_pet.name.id}"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false

  lifecycle {
    prevent_destroy = true
  }
}
