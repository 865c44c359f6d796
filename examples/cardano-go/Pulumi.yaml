name: cardano-go
description: Two Cardano networks behind one relay Service
runtime: go
