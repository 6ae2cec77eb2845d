# `npx cdk8s synth` builds the checkout and runs the example app.
language: typescript
app: node tools/bootstrap/main.js examples/cdk8s/main.js
output: cdk8s.out
