# `pulumi up` installs the operator. docs/install.md lists the stack's config.
name: glance-operator
description: Installs glance-operator and its CRDs
runtime:
  name: yaml
  options:
    compiler: node tools/bootstrap/main.js stacks/bootstrap/main.js
