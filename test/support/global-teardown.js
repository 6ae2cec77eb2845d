export default async function tearDown() {
  if (!globalThis.sharedCluster) return;
  await globalThis.sharedCluster.stop();
  // In watch mode the next run starts in this same process.
  delete globalThis.sharedCluster;
  delete process.env.TEST_KUBECONFIG;
}
