# What the guide moves to Pulumi. Its selector, service name and pod management policy all differ from ours.

resource "kubernetes_stateful_set_v1" "node" {
  for_each         = toset(["a", "b", "c"])
  wait_for_rollout = false

  metadata {
    name      = "node-preview-${each.key}"
    namespace = "cardano"
  }
  spec {
    replicas     = 1
    service_name = "nodes-${each.key}"
    selector {
      match_labels = { role = "node", network = "preview", release = "stable", salt = each.key }
    }
    volume_claim_template {
      metadata { name = "data" }
      spec {
        access_modes = ["ReadWriteOnce"]
        resources { requests = { storage = "50Gi" } }
      }
    }
    template {
      metadata {
        labels = { role = "node", network = "preview", release = "stable", salt = each.key }
      }
      spec {
        affinity {
          pod_anti_affinity {
            preferred_during_scheduling_ignored_during_execution {
              weight = 100
              pod_affinity_term {
                topology_key = "kubernetes.io/hostname"
                label_selector { match_labels = { role = "node", network = "preview" } }
              }
            }
          }
        }
        container {
          name  = "main"
          image = "ghcr.io/blinklabs-io/cardano-node:11.0.1-1"
          args  = ["run"]
          volume_mount {
            name       = "data"
            mount_path = "/data"
          }
        }
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "nodes" {
  metadata {
    name      = "node-preview"
    namespace = "cardano"
  }
  spec {
    max_unavailable = 1
    selector {
      match_labels = { role = "node", network = "preview" }
    }
  }
}
