# Made-up credentials. Real ones come from your secret manager, under the same keys.
apiVersion: v1
kind: Secret
metadata:
  name: glance-database
  namespace: openstack
stringData:
  username: glance
  password: example-database-password
---
apiVersion: v1
kind: Secret
metadata:
  name: glance-service-user
  namespace: openstack
stringData:
  password: example-keystone-password
---
apiVersion: v1
kind: Secret
metadata:
  name: glance-s3
  namespace: openstack
stringData:
  access-key-id: example-access-key
  secret-access-key: example-secret-key
