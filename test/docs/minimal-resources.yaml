# A fragment of the manual must be valid when it is merged into one of these. A kind appears more than
# once where its fields exclude each other.
apiVersion: glance.openstack.c5c3.io/v1alpha1
kind: Glance
metadata: { name: glance }
spec:
  openStackRelease: '2026.1'
  image: { repository: registry.example.com/glance, tag: '2026.1' }
  database: { host: db.example.com, database: glance, secretRef: { name: db } }
  cache: { servers: ['cache.example.com:11211'] }
  keystoneEndpoint: https://keystone.example.com/v3
  serviceUser: { secretRef: { name: user } }
---
apiVersion: glance.openstack.c5c3.io/v1alpha1
kind: Glance
metadata: { name: managed }
spec:
  openStackRelease: '2026.1'
  image: { repository: registry.example.com/glance, tag: '2026.1' }
  database: { clusterRef: { name: mariadb }, database: glance, secretRef: { name: db } }
  cache: { servers: ['cache.example.com:11211'] }
  keystoneEndpoint: https://keystone.example.com/v3
  serviceUser: { applicationCredentialSecretRef: { name: credential } }
---
apiVersion: glance.openstack.c5c3.io/v1alpha1
kind: GlanceBackend
metadata: { name: s3 }
spec:
  glanceRef: { name: glance }
  type: S3
  s3: { host: 'https://s3.example.com', bucket: images, credentialsSecretRef: { name: s3 } }
---
apiVersion: glance.openstack.c5c3.io/v1alpha1
kind: GlanceBackend
metadata: { name: ceph }
spec:
  glanceRef: { name: glance }
  type: RBD
  rbd: { keySecretRef: { name: ceph }, monitors: [mon.example.com] }
---
apiVersion: garage.rajsingh.info/v1beta2
kind: GarageCluster
metadata: { name: garage }
spec:
  storage: { replicas: 3, metadata: { size: 2Gi }, data: { size: 100Gi } }
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageNode
metadata: { name: node }
spec:
  clusterRef: { name: garage }
  zone: a
  capacity: 100Gi
  storage: { data: { size: 100Gi } }
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageBucket
metadata: { name: images }
spec:
  clusterRef: { name: garage }
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageKey
metadata: { name: key }
spec:
  clusterRef: { name: garage }
---
apiVersion: c5c3.io/v1alpha1
kind: ControlPlane
metadata: { name: controlplane }
spec:
  korc: { adminCredential: { cloudCredentialsRef: { secretName: admin } } }
---
apiVersion: c5c3.io/v1alpha1
kind: KeystoneCatalogEntry
metadata: { name: glance }
spec:
  controlPlaneRef: { name: controlplane }
  serviceType: image
  endpoints: [{ interface: public, url: 'https://glance.example.com' }]
---
apiVersion: keystone.openstack.c5c3.io/v1alpha1
kind: Keystone
metadata: { name: keystone }
spec:
  image: { repository: registry.example.com/keystone, tag: '29.0.0' }
  database: { host: db.example.com, name: keystone, secretRef: { name: db } }
  cache: { servers: ['cache.example.com:11211'] }
---
apiVersion: nova.openstack.c5c3.io/v1alpha1
kind: Nova
metadata: { name: nova }
spec:
  image: { repository: registry.example.com/nova, tag: '32.1.0' }
  database: { host: db.example.com, name: nova, secretRef: { name: db } }
  apiDatabase: { host: db.example.com, name: nova_api, secretRef: { name: api-db } }
  messaging: { hosts: [rabbit.example.com], secretRef: { name: rabbit } }
  keystoneAuth:
    authUrl: https://keystone.example.com
    applicationCredentialRef: { name: credential }
  cache: { servers: ['cache.example.com:11211'] }
---
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata: { name: neutron }
spec:
  image: { repository: registry.example.com/neutron, tag: '27.0.1' }
  database: { host: db.example.com, name: neutron, secretRef: { name: db } }
  messaging: { hosts: [rabbit.example.com], secretRef: { name: rabbit } }
  keystoneAuth:
    authUrl: https://keystone.example.com
    applicationCredentialRef: { name: credential }
  ml2:
    ovn: { ovnNbConnection: 'tcp:nb.example.com:6641', ovnSbConnection: 'tcp:sb.example.com:6642' }
---
apiVersion: operators.ecmwf.int/v2
kind: Site
metadata: { name: handbook }
spec: { id: handbook0example, name: handbook, owner: web-team, type: public }
