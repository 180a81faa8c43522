# Every argument that only a replacement can change.

resource "google_container_cluster" "fixed" {
  project                   = "demo-project"
  name                      = "fixed"
  location                  = "us-central1"
  description               = "Arguments that never change"
  initial_node_count        = 1
  remove_default_node_pool  = true
  network                   = "default"
  subnetwork                = "default"
  networking_mode           = "VPC_NATIVE"
  datapath_provider         = "ADVANCED_DATAPATH"
  default_max_pods_per_node = 64
  enable_multi_networking   = true
  enable_tpu                = true

  ip_allocation_policy {
    cluster_ipv4_cidr_block  = "10.64.0.0/14"
    services_ipv4_cidr_block = "/20"
    pod_cidr_overprovision_config {
      disabled = true
    }
  }
  private_cluster_config {
    enable_private_nodes   = true
    master_ipv4_cidr_block = "172.16.0.32/28"
  }
  master_auth {
    client_certificate_config {
      issue_client_certificate = true
    }
  }
  user_managed_keys_config {
    aggregation_ca = "${local.ca}/aggregation"
    cluster_ca     = "${local.ca}/cluster"
    etcd_api_ca    = "${local.ca}/etcd-api"
    etcd_peer_ca   = "${local.ca}/etcd-peer"
  }
}

resource "google_container_cluster" "routes" {
  name                    = "routes"
  location                = local.zone
  initial_node_count      = 1
  cluster_ipv4_cidr       = "10.72.0.0/14"
  enable_kubernetes_alpha = false
}

resource "google_container_cluster" "named-ranges" {
  name               = "named-ranges"
  location           = local.zone
  initial_node_count = 1
  subnetwork         = "ranges"

  ip_allocation_policy {
    cluster_secondary_range_name  = "pods"
    services_secondary_range_name = "services"
  }
  private_cluster_config {
    enable_private_nodes        = true
    private_endpoint_subnetwork = "${local.subnets}/extra"
  }
  confidential_nodes {
    enabled                    = true
    confidential_instance_type = "SEV"
  }
  node_config {
    machine_type = "n2d-standard-2"
  }
}

resource "google_container_node_pool" "identity" {
  project            = "demo-project"
  location           = "us-central1"
  cluster            = google_container_cluster.fixed.name
  name_prefix        = "identity-"
  initial_node_count = 1
  max_pods_per_node  = 32

  node_config {
    machine_type                = "n2d-standard-2"
    min_cpu_platform            = "AMD Milan"
    preemptible                 = true
    service_account             = "nodes@demo-project.iam.gserviceaccount.com"
    oauth_scopes                = ["cloud-platform", "https://www.googleapis.com/auth/pubsub"]
    metadata                    = { disable-legacy-endpoints = "true", owner = "platform" }
    boot_disk_kms_key           = "${local.key}/one"
    enable_confidential_storage = true
    local_ssd_count             = 1
    local_ssd_encryption_mode   = "EPHEMERAL_KEY_ENCRYPTION"

    shielded_instance_config {
      enable_secure_boot          = true
      enable_integrity_monitoring = false
    }
    confidential_nodes {
      enabled                    = true
      confidential_instance_type = "SEV_SNP"
    }
    secondary_boot_disks {
      disk_image = "global/images/cache"
      mode       = "CONTAINER_IMAGE_CACHE"
    }
  }
}

resource "google_container_node_pool" "gpu" {
  name           = "gpu"
  cluster        = google_container_cluster.fixed.id
  node_locations = ["us-central1-a"]

  # GKE taints a GPU pool only if a pool without GPUs exists already.
  depends_on = [google_container_node_pool.placed]

  autoscaling {
    max_node_count = 1
  }
  queued_provisioning {
    enabled = true
  }
  node_config {
    machine_type     = "a2-highgpu-1g"
    flex_start       = true
    max_run_duration = "3600s"

    guest_accelerator {
      type               = "nvidia-tesla-a100"
      count              = 1
      gpu_partition_size = "1g.5gb"
      gpu_driver_installation_config {
        gpu_driver_version = "LATEST"
      }
      gpu_sharing_config {
        gpu_sharing_strategy       = "TIME_SHARING"
        max_shared_clients_per_gpu = 2
      }
    }
    reservation_affinity {
      consume_reservation_type = "NO_RESERVATION"
    }
    ephemeral_storage_local_ssd_config {
      local_ssd_count  = 1
      data_cache_count = 1
    }
  }
}

resource "google_container_node_pool" "placed" {
  name    = "placed"
  cluster = google_container_cluster.fixed.id

  placement_policy {
    type         = "COMPACT"
    policy_name  = "close"
    tpu_topology = "2x2"
  }
  node_config {
    machine_type = "n2-standard-2"
    node_group   = "tenants"

    advanced_machine_features {
      threads_per_core             = 1
      enable_nested_virtualization = true
      performance_monitoring_unit  = "STANDARD"
    }
    reservation_affinity {
      consume_reservation_type = "SPECIFIC_RESERVATION"
      key                      = "compute.googleapis.com/reservation-name"
      values                   = ["held"]
    }
    sole_tenant_config {
      min_node_cpus = 1
      node_affinity {
        key      = "compute.googleapis.com/node-group-name"
        operator = "IN"
        values   = ["tenants"]
      }
    }
    local_nvme_ssd_block_config {
      local_ssd_count = 1
    }
  }
}

resource "google_container_node_pool" "networked" {
  name    = "networked"
  cluster = google_container_cluster.fixed.id

  network_config {
    enable_private_nodes        = true
    create_pod_range            = true
    pod_range                   = "own"
    pod_ipv4_cidr_block         = "10.80.0.0/20"
    subnetwork                  = "${local.subnets}/default"
    accelerator_network_profile = "auto"

    pod_cidr_overprovision_config {
      disabled = true
    }
    additional_node_network_configs {
      network    = "second"
      subnetwork = "second"
    }
    additional_pod_network_configs {
      subnetwork          = "second"
      secondary_pod_range = "second-pods"
      max_pods_per_node   = 16
    }
  }
  node_config {
    machine_type = "n2-standard-2"
    spot         = true

    sandbox_config {
      type = "GVISOR"
    }
  }

  # The first pool of a cluster cannot be a sandbox.
  depends_on = [google_container_node_pool.identity]
}
