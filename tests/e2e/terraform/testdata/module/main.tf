terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

resource "kubernetes_service_v1" "clients" {
  metadata {
    name      = "node-preview-stable"
    namespace = "cardano"
  }
  spec {
    selector = { role = "node", network = "preview", release = "stable" }
    port { port = 3001 }
  }
}
