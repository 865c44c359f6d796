name: cardano-ts
description: Two Cardano networks behind one relay Service
runtime: nodejs
