terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

variable "images" { type = map(string) }

locals {
  network = { role = "node", network = "tofu" }
}

resource "kubernetes_stateful_set_v1" "instance" {
  for_each = var.images
  metadata { name = "tofu-${each.key}" }
  spec {
    replicas              = 1
    service_name          = "tofu-nodes"
    pod_management_policy = "Parallel"
    selector { match_labels = merge(local.network, { instance = each.key }) }
    template {
      metadata { labels = merge(local.network, { instance = each.key }) }
      spec {
        affinity {
          pod_anti_affinity {
            preferred_during_scheduling_ignored_during_execution {
              weight = 100
              pod_affinity_term {
                topology_key = "kubernetes.io/hostname"
                label_selector { match_labels = local.network }
              }
            }
          }
        }
        container {
          name  = "node"
          image = each.value
          readiness_probe {
            tcp_socket { port = 3001 }
          }
        }
      }
    }
  }
}
