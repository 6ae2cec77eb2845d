# Where the images are kept. A Glance needs exactly one default backend.
apiVersion: glance.openstack.c5c3.io/v1alpha1
kind: GlanceBackend
metadata:
  name: images
  namespace: openstack
spec:
  glanceRef:
    name: glance
  type: S3
  isDefault: true
  s3:
    host: https://s3.example.com
    bucket: images
    credentialsSecretRef:
      name: glance-s3
