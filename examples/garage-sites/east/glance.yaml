# A Glance on a database, a cache and a Keystone that exist already.
apiVersion: glance.openstack.c5c3.io/v1alpha1
kind: Glance
metadata:
  name: glance
  namespace: openstack
spec:
  openStackRelease: '2026.1'
  image:
    repository: registry.example.com/glance
    tag: '2026.1'
  deployment:
    replicas: 2
  database:
    host: mariadb.example.com
    database: glance
    secretRef:
      name: glance-database
  cache:
    servers:
      - memcached.example.com:11211
  keystoneEndpoint: https://keystone.example.com/v3
  serviceUser:
    secretRef:
      name: glance-service-user
---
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
    host: http://garage.openstack.svc.cluster.local:3900
    region: garage
    bucket: images
    credentialsSecretRef:
      name: glance-s3
