name: cardano-hcl
description: Cardano relays on two networks
runtime: hcl
