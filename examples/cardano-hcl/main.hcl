variable "namespace" {
  type    = string
  default = "cardano"
}

variable "image" {
  type    = string
  default = "ghcr.io/blinklabs-io/cardano-node:11.0.1-1"
}

variable "canary_image" {
  type    = string
  default = ""
}

locals {
  peer_port = 3001

  # The slots are the image's own. A node refuses to start if its slot is later than the image's peer snapshot.
  chains = {
    preview = {
      magic                 = 2
      use_ledger_after_slot = 107222465
      slot_offset           = 1666656000
      spread_hosts_required = false
      order                 = ["canary"]
      instances = {
        a      = { image = var.image, size = "50Gi", pool = "" }
        canary = { image = var.canary_image == "" ? var.image : var.canary_image, size = "50Gi", pool = "" }
      }
    }
    preprod = {
      magic                 = 1
      use_ledger_after_slot = 118022427
      slot_offset           = 1655683200
      spread_hosts_required = true
      order                 = []
      instances = {
        a = { image = var.image, size = "80Gi", pool = "" }
        # This one prefers a pool of hosts that are labelled and tainted pool=cardano.
        b = { image = var.image, size = "120Gi", pool = "cardano" }
      }
    }
  }
}

resource "nodenetwork_node_network" "chain" {
  for_each = local.chains

  network               = each.key
  namespace             = var.namespace
  spread_hosts          = true
  spread_hosts_required = each.value.spread_hosts_required

  # A new node syncs for hours, and an upgraded one may replay its ledger.
  rollout = { wait_for_new_nodes = false, timeout_seconds = 4 * 3600, order = each.value.order }

  # The probe's 99.99% is hours of a chain that is years old. A node that follows it has a block of the last ten minutes.
  lifecycle = {
    is_healthy = { exec = { command = ["bash", "-o", "pipefail", "-c", "cardano-cli query tip | jq -e 'now - .slot - ${each.value.slot_offset} < 600'"] } }
  }

  services = {
    relay = { spec = { type = "LoadBalancer", ports = [{ name = each.key, port = local.peer_port }] } }
  }

  instances = { for name, instance in each.value.instances : name => {
    image   = instance.image
    storage = { data = { size = instance.size } }

    files = { topology = { data = { "topology.json" = jsonencode({
      bootstrapPeers = [{ address = "${each.key}-node.play.dev.cardano.org", port = local.peer_port }]
      localRoots = [{
        accessPoints = [for peer, _ in each.value.instances : {
          address = "${each.key}-${peer}-0.${each.key}-nodes.${var.namespace}.svc"
          port    = local.peer_port
        } if peer != name]
        advertise = false
        trustable = false
        valency   = length(keys(each.value.instances)) - 1
      }]
      peerSnapshotFile   = "/opt/cardano/config/${each.key}/peer-snapshot.json"
      publicRoots        = []
      useLedgerAfterSlot = each.value.use_ledger_after_slot
    }) } } }

    template = instance.pool == "" ? null : { spec = {
      tolerations = [{ key = "pool", value = instance.pool, effect = "NoSchedule" }]
      affinity = { node_affinity = { preferred_during_scheduling_ignored_during_execution = [{
        weight     = 100
        preference = { match_expressions = [{ key = "pool", operator = "In", values = [instance.pool] }] }
      }] } }
    } }
  } }

  template = { spec = {
    # A node that is killed before it closes its database validates all of it at the next start.
    termination_grace_period_seconds = 600
    containers = [{
      name = "node"
      args = ["run"]
      env = [
        # NETWORK would select another entrypoint, which ignores these settings.
        { name = "CARDANO_NETWORK", value = each.key },
        { name = "CARDANO_TOPOLOGY", value = "/topology/topology.json" },
        { name = "CARDANO_NODE_NETWORK_ID", value = tostring(each.value.magic) },
        { name = "CARDANO_NODE_SOCKET_PATH", value = "/ipc/node.socket" },
      ]
      ports = [
        { name = "n2n", container_port = local.peer_port },
        { name = "metrics", container_port = 12798 },
      ]
      resources = { requests = { cpu = "1", memory = "4Gi" } }
      readiness_probe = {
        exec            = { command = ["bash", "-o", "pipefail", "-c", "cardano-cli query tip | jq -e '.syncProgress | tonumber >= 99.99'"] }
        period_seconds  = 20
        timeout_seconds = 10
      }
      volume_mounts = [
        { name = "data", mount_path = "/data" },
        { name = "ipc", mount_path = "/ipc" },
        { name = "topology", mount_path = "/topology" },
      ]
    }]
    volumes = [{ name = "ipc", empty_dir = {} }]
  } }
}

output "placement" {
  value = { for name, chain in nodenetwork_node_network.chain : name => chain.placement }
}
