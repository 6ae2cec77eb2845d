# Replace these with the credentials of your database and your Keystone.
apiVersion: v1
kind: Secret
metadata:
  name: glance-database
  namespace: openstack
stringData:
  username: glance
  password: change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: glance-service-user
  namespace: openstack
stringData:
  password: change-me
