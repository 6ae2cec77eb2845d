/**
 * What to do about each reason of a Glance's conditions. A test holds this list to the reasons in
 * docs/conditions.md.
 */
const REASONS_BY_ADVICE: Readonly<Record<string, readonly string[]>> = {
  'Correct the fields that the message names.': ['InvalidSpec', 'ConfigError', 'InvalidConfig'],
  'Remove the cause of the refusal, such as a quota or a policy. The operator keeps trying.': [
    'ChildRefused',
    'PodRefused',
  ],
  'Delete the object that is in the way, or annotate the Glance with glance-operator/adopt=true.': [
    'ObjectInTheWay',
  ],
  'Shrink the input of the object that the message names.': ['ChildTooLarge'],
  'Run the newer operator again that wrote this state.': ['StateTooNew'],
  'Grant the operator the right that the message names.': ['WatchFailing'],
  "Read the operator's log.": ['PassFailed'],

  'Register the target cluster, or fix its Secret, its rights or the network to it.': [
    'TargetClusterUnavailable',
  ],
  'Fix the secret store that the message names.': ['SecretStoreNotReady'],
  'Supply or correct the Secret, ConfigMap or key that the message names.': [
    'WaitingForDBCredentials',
    'WaitingForServiceUserCredentials',
    'WaitingForCABundle',
    'WaitingForInputs',
  ],
  'Put a valid certificate and its key in the Secret that spec.tls names.': [
    'WaitingForCertificate',
    'CertificateExpired',
  ],
  'Remove the overrides from spec.extraConfig, unless you meant them.': ['OwnedKeysOverridden'],

  'Delete GlanceBackends until no more than 100 are attached.': ['TooManyBackends'],
  'Give exactly one usable GlanceBackend isDefault: true.': ['NoDefaultBackend'],
  'Fix the GlanceBackend that is not Ready, or its Secret.': [
    'WaitingForBackends',
    'BackendUnusable',
  ],
  'Restore the missing GlanceBackends, or wait five minutes to go on without them.': [
    'BackendsNotRestored',
  ],
  'Find out with kubectl describe why the claim has no volume.': ['WaitingForClaim'],
  "Let the claim's storage class expand volumes.": ['ClaimExpansionRefused'],

  'Look at the MariaDB, Database, User or Grant that the message names.': [
    'ClusterNotReady',
    'WaitingForDatabase',
  ],
  "Make the image's tag and spec.openStackRelease agree.": ['ImageReleaseMismatch'],
  'Correct the image, config or credentials, which runs the Job again. For any other cause, delete the Job.':
    ['DBSyncFailed', 'ExpandFailed', 'MigrateFailed', 'ContractFailed'],
  'Set spec.openStackRelease to the installed release or the next one.': [
    'DowngradeNotSupported',
    'UpgradePathInvalid',
  ],
  'Correct the installed release where the message says.': ['VersionParseError'],
  'Set the release and the image to those of the upgrade that is under way.': [
    'UpgradeTargetChanged',
    'UpgradeCannotBeAborted',
  ],
  'Correct the input, or fix the service, that the message names. The check runs again by itself.':
    ['CheckFailed'],

  'Wait. If this lasts, act on the cause that the message or a warning names.': [
    'DBSyncInProgress',
    'ExpandInProgress',
    'MigrateInProgress',
    'ContractInProgress',
    'UpgradeRollingUpdate',
    'WaitingForCheck',
    'CheckInProgress',
    'WaitingForDeployment',
    'WaitingForHPA',
    'WaitingForNetworkPolicy',
    'WaitingForDBPurge',
  ],
  'Read the log of the pod that failed.': ['PodCrashed', 'DBPurgeJobFailed'],
  'Raise the memory limit in the field that the message names.': ['OutOfMemory'],
  'Correct spec.image, or add spec.image.pullSecrets.': ['ImagePullFailed'],
  'Supply what the kubelet asks for in the message.': ['ContainerCannotStart'],
  'Keep the sidecar out of Jobs with spec.jobs.podAnnotations or podLabels.': ['SidecarBlocksJob'],
  'Find out with kubectl describe why the newest pod is not ready, or revert the last edit.': [
    'ProgressDeadlineExceeded',
  ],

  "If a pod is ready, check that the operator's --cluster-domain is that of the cluster.": [
    'EndpointNotReady',
  ],
  "Read the answer in the message, and the API pods' logs.": ['APIUnhealthy'],
  'Check that the operator may reach port 9292, and that not every worker is busy.': [
    'HealthCheckTimeout',
    'ConnectionFailed',
    'HealthCheckFailed',
  ],
  'Check that the Gateway exists, and that a listener allows this namespace and host name.': [
    'HTTPRouteNotAccepted',
  ],
  "Install the Gateway API's CRDs.": ['GatewayAPINotInstalled'],
  'Check that an operator runs with catalog among its kinds.': [
    'CatalogNotInstalled',
    'WaitingForCatalog',
  ],
};

export const ADVICE: ReadonlyMap<string, string> = new Map(
  Object.entries(REASONS_BY_ADVICE).flatMap(([advice, reasons]) =>
    reasons.map((reason) => [reason, advice] as const),
  ),
);
