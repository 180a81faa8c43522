variable "project" { default = "demo-project" }

variable "token" {
  default   = "not-a-real-token"
  sensitive = true
}

locals {
  region  = "europe-west1"
  network = google_compute_network.main.id
}

provider "google" {
  project = var.project
  region  = local.region
  zone    = "europe-west1-b"
}

provider "google" {
  alias   = "other"
  project = "${var.project}-other"
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_service_account" "nodes" {
  for_each   = toset(["eu", "us"])
  account_id = "nodes-${each.key}"
}

module "gke" {
  source    = "./gke"
  for_each  = toset(["eu", "us"])
  providers = { google = google.other }
  name      = each.key
  network   = google_compute_network.main.id
  account   = google_service_account.nodes[each.key].unique_id
}

resource "google_container_node_pool" "extra" {
  name       = "extra"
  cluster    = module.gke["eu"].id
  depends_on = [google_service_account.nodes]

  node_config {
    metadata = { token = var.token }

    dynamic "taint" {
      for_each = ["a"]
      content {
        key    = taint.value
        value  = google_compute_network.main.gateway_ipv4
        effect = "NO_SCHEDULE"
      }
    }
  }
}

resource "google_container_cluster" "indirect" {
  name               = "indirect"
  network            = local.network
  initial_node_count = 1

  dynamic "private_cluster_config" {
    for_each = [1]
    content {
      master_ipv4_cidr_block = google_compute_network.main.gateway_ipv4
    }
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_container_node_pool" "moved" {
  name       = "moved"
  location   = "europe-west1-b"
  cluster    = "renamed"
  node_count = 1
}

moved {
  from = google_container_node_pool.old
  to   = google_container_node_pool.moved
}
