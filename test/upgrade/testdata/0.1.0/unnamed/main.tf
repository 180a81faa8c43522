provider "google" {
  project = "unnamed-project"
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  resource_labels          = { team = "web", tier = "gold" }
}

resource "google_container_node_pool" "web" {
  name_prefix = "web-"
  cluster     = google_container_cluster.main.id
  node_count  = 1

  node_config {
    labels = { for i in range(20) : "key${i}" => "value" }
  }
}

resource "google_container_node_pool" "db" {
  name       = "db"
  cluster    = google_container_cluster.main.id
  node_count = 1

  lifecycle {
    prevent_destroy = true
  }
}
