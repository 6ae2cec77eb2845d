# Three nodes that each hold a copy of everything, so that any one may be down.
apiVersion: garage.rajsingh.info/v1beta2
kind: GarageCluster
metadata:
  name: garage
  namespace: openstack
spec:
  replication:
    factor: 3
  storage:
    replicas: 3
    metadata:
      size: 2Gi
    data:
      size: 100Gi
    resources:
      requests:
        cpu: 100m
        memory: 256Mi
      limits:
        memory: 1Gi
    podDisruptionBudget:
      enabled: true
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            garage.rajsingh.info/cluster: garage
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageBucket
metadata:
  name: images
  namespace: openstack
spec:
  clusterRef:
    name: garage
  lifecycle:
    rules:
      - id: abandoned-uploads
        abortIncompleteMultipartUploadDays: 7
---
# Its Secret has the name of the key, and the entries that a GlanceBackend reads.
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageKey
metadata:
  name: glance-s3
  namespace: openstack
spec:
  clusterRef:
    name: garage
  bucketPermissions:
    - bucketRef:
        name: images
      read: true
      write: true
