name: cardano-py
description: Two Cardano networks behind one relay Service
runtime:
  name: python
  options:
    virtualenv: venv
