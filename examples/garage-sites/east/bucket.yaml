# Buckets and keys belong to the whole Garage, so they are declared at one site only.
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
