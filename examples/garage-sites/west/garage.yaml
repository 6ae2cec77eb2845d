# Half of a Garage that spans two sites. It needs the Secret garage-sites; see docs/garage-sites.md.
apiVersion: garage.rajsingh.info/v1beta2
kind: GarageCluster
metadata:
  name: garage
  namespace: openstack
spec:
  zone: west
  replication:
    factor: 3
  storage:
    replicas: 3
    metadata:
      size: 2Gi
    data:
      size: 100Gi
  network:
    rpcSecretRef:
      name: garage-sites
      key: rpc-secret
  admin:
    adminTokenSecretRef:
      name: garage-sites
      key: admin-token
  # One load balancer, with a port for each node.
  publicEndpoint:
    type: LoadBalancer
  remoteClusters:
    - name: east
      zone: east
      connection:
        adminApiEndpoint: https://garage-admin.east.example.com
  layoutManagement:
    # Both sites run in the default mode, consistent, which neither operator can see at the other.
    drain:
      unverifiedPeersPolicy: AssumeConsistent
  deletionPolicy: Drain
---
# The operator at the other site calls the admin API here. Admit only that site's addresses to it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: garage-admin
  namespace: openstack
spec:
  tls:
    - hosts:
        - garage-admin.west.example.com
      secretName: garage-admin-tls
  rules:
    - host: garage-admin.west.example.com
      http:
        paths:
          - path: /v2
            pathType: Prefix
            backend:
              service:
                name: garage
                port:
                  name: admin
