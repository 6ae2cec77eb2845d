Deployment minimal:
  metadata:
    labels:
      app.kubernetes.io/name: glance
      app.kubernetes.io/instance: minimal
      app.kubernetes.io/managed-by: glance-operator
      app.kubernetes.io/component: api
    annotations:
      glance.c5c3.io/db-connection-hash: 1752490e780527a4321442e54362c449
      glance.c5c3.io/authtoken-hash: d002d11fcd45178a0327995f4ab148e8
      glance-operator/release: "2025.2"
  spec:
    containers:
      - name: glance-api
        image: example.test/glance:2025.2
        command:
          - /bin/sh
          - -eu
          - -c
          - |-
            rm -f /dev/shm/glance-draining /dev/shm/glance-task.*
            export PYTHONPATH=/etc/glance/glance-api.conf.d/${PYTHONPATH:+:$PYTHONPATH}
            case "$POD_IPS" in *:*) export OS_DEFAULT__BIND_HOST=:: ;; esac
            exec "$@"
          - start
          - glance-api
          - --config-dir
          - /etc/glance/glance-api.conf.d/
          - --config-dir
          - /etc/glance/backends.conf.d/
        env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef:
                name: minimal-db-connection
                key: connection
          - name: OS_KEYSTONE_AUTHTOKEN__PASSWORD
            valueFrom:
              secretKeyRef:
                name: minimal-service-password-62c3cd32
                key: password
          - name: POD_IPS
            valueFrom:
              fieldRef:
                fieldPath: status.podIPs
          - name: MALLOC_ARENA_MAX
            value: "2"
          - name: OS_DEFAULT__HTTP_KEEPALIVE
            value: "false"
          - name: POD_UID
            valueFrom:
              fieldRef:
                fieldPath: metadata.uid
          - name: AWS_REQUEST_CHECKSUM_CALCULATION
            value: when_required
          - name: AWS_RESPONSE_CHECKSUM_VALIDATION
            value: when_required
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECURITY_STRATEGY
            value: ENCRYPT
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECRET_KEY
            valueFrom:
              secretKeyRef:
                name: minimal-generated-keys
                key: token-cache-key
        resources:
          requests:
            cpu: 100m
            memory: 512Mi
          limits:
            cpu: 500m
            memory: 1Gi
        volumeMounts:
          - name: config
            mountPath: /etc/glance/glance-api.conf.d/
            readOnly: true
          - name: backends
            mountPath: /etc/glance/backends.conf.d/
            readOnly: true
          - name: staging
            mountPath: /var/lib/glance/staging
          - name: tasks-work
            mountPath: /var/lib/glance/tasks-work
          - name: tmp
            mountPath: /tmp
        securityContext:
          runAsUser: 42424
          runAsGroup: 42424
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
          - name: glance-api
            containerPort: 9292
        startupProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 1
          timeoutSeconds: 5
          failureThreshold: 300
        readinessProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 15
          timeoutSeconds: 10
          failureThreshold: 3
        livenessProbe:
          tcpSocket:
            port: 9292
          periodSeconds: 20
          timeoutSeconds: 10
        lifecycle:
          preStop:
            exec:
              command:
                - /bin/sh
                - -c
                - |-
                  busy() {
                    grep -Eqs '^ *[0-9]+: [0-9A-F]+:244C [0-9A-F:]+ 0[14] ' /proc/net/tcp /proc/net/tcp6 && return
                    for task in /dev/shm/glance-task.*; do
                      pid=${task%.*}
                      [ -e "$task" ] && [ -d "/proc/${pid##*.}" ] && return
                    done
                    return 1
                  }
                  true >/dev/shm/glance-draining
                  sleep 5
                  while busy; do sleep 1; done
    volumes:
      - name: config
        configMap:
          name: minimal-config-508dfd0b
      - name: backends
        secret:
          secretName: minimal-backends-4e95d7b8
      - name: staging
        emptyDir:
          sizeLimit: 10Gi
      - name: tasks-work
        emptyDir:
          sizeLimit: 10Gi
      - name: tmp
        emptyDir:
          sizeLimit: 1Gi
    securityContext:
      fsGroup: 42424
    automountServiceAccountToken: false
    terminationGracePeriodSeconds: 600
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: minimal
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: minimal
Deployment imports:
  metadata:
    labels:
      app.kubernetes.io/name: glance
      app.kubernetes.io/instance: imports
      app.kubernetes.io/managed-by: glance-operator
      app.kubernetes.io/component: api
    annotations:
      glance.c5c3.io/db-connection-hash: e4ed477dd011f5c463b5db668d5f7095
      glance.c5c3.io/authtoken-hash: 716e11f7b05f949b2cefde071af642eb
      glance-operator/release: "2026.1"
  spec:
    containers:
      - name: glance-api
        image: example.test/glance:2026.1
        command:
          - /bin/sh
          - -eu
          - -c
          - |-
            rm -f /dev/shm/glance-draining /dev/shm/glance-task.*
            export PYTHONPATH=/etc/glance/glance-api.conf.d/${PYTHONPATH:+:$PYTHONPATH}
            case "$POD_IPS" in *:*) any='[::]' ;; *) any= ;; esac
            exec "$@" --http "$any:9292"
          - start
          - uwsgi
          - --http-auto-chunked
          - --http-chunked-input
          - --chunked-input-limit
          - "68157440"
          - --buffer-size
          - "65535"
          - --http-buffer-size
          - "32768"
          - --http-timeout
          - "900"
          - --socket-timeout
          - "900"
          - --log-master
          - --log-format
          - "%(method) %(uri) => generated %(rsize) bytes in %(msecs) msecs (%(proto) %(status)) from %(addr) for %(var.HTTP_X_FORWARDED_FOR)"
          - --http-keepalive=60
          - --module
          - glance.wsgi.api:application
          - --enable-threads
          - --master
          - --lazy-apps
          - --need-app
          - --processes
          - "2"
          - --threads
          - "16"
          - --die-on-term
        env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef:
                name: imports-db-connection
                key: connection
          - name: OS_KEYSTONE_AUTHTOKEN__PASSWORD
            valueFrom:
              secretKeyRef:
                name: imports-service-password-4abd7490
                key: password
          - name: POD_IPS
            valueFrom:
              fieldRef:
                fieldPath: status.podIPs
          - name: MALLOC_ARENA_MAX
            value: "2"
          - name: OS_GLANCE_CONFIG_DIR
            value: /etc/glance/glance-api.conf.d/
          - name: LANG
            value: C.UTF-8
          - name: OS_WSGI__PYTHON_INTERPRETER
            value: python3
          - name: POD_UID
            valueFrom:
              fieldRef:
                fieldPath: metadata.uid
          - name: AWS_REQUEST_CHECKSUM_CALCULATION
            value: when_required
          - name: AWS_RESPONSE_CHECKSUM_VALIDATION
            value: when_required
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECURITY_STRATEGY
            value: ENCRYPT
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECRET_KEY
            valueFrom:
              secretKeyRef:
                name: imports-generated-keys
                key: token-cache-key
        resources:
          requests:
            cpu: 100m
            memory: 512Mi
          limits:
            cpu: 500m
            memory: 1Gi
        volumeMounts:
          - name: config
            mountPath: /etc/glance/glance-api.conf.d/
            readOnly: true
          - name: backends
            mountPath: /etc/glance/backends.conf.d/
            readOnly: true
          - name: backends
            mountPath: /etc/glance/glance.conf.d/
            readOnly: true
          - name: staging
            mountPath: /var/lib/glance/staging
          - name: tasks-work
            mountPath: /var/lib/glance/tasks-work
          - name: image-cache
            mountPath: /var/lib/glance/image-cache
          - name: tmp
            mountPath: /tmp
        securityContext:
          runAsUser: 42424
          runAsGroup: 42424
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
          - name: glance-api
            containerPort: 9292
        startupProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 1
          timeoutSeconds: 5
          failureThreshold: 300
        readinessProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 15
          timeoutSeconds: 10
          failureThreshold: 3
        livenessProbe:
          tcpSocket:
            port: 9292
          periodSeconds: 20
          timeoutSeconds: 10
        lifecycle:
          preStop:
            exec:
              command:
                - /bin/sh
                - -c
                - |-
                  busy() {
                    grep -Eqs '^ *[0-9]+: [0-9A-F]+:244C [0-9A-F:]+ 0[14] ' /proc/net/tcp /proc/net/tcp6 && return
                    for task in /dev/shm/glance-task.*; do
                      pid=${task%.*}
                      [ -e "$task" ] && [ -d "/proc/${pid##*.}" ] && return
                    done
                    return 1
                  }
                  true >/dev/shm/glance-draining
                  sleep 5
                  while busy; do sleep 1; done
      - name: cache-maintenance
        image: example.test/glance:2026.1
        command:
          - /bin/sh
          - -eu
          - -c
          - |
            trap 'exit 0' TERM
            log() { echo "glance-cache-maintenance $*" >&2; }
            dir=/var/lib/glance/image-cache
            high=209715
            waited=0
            failures=0
            while true; do
              sleep 30 & wait $!
              waited=$((waited + 30))
              if usage=$(du -sk --exclude=incomplete --exclude=invalid --exclude=queue "$dir"); then
                used=${usage%%[!0-9]*}
                if [ "$waited" -lt 300 ] && [ "$used" -lt "$high" ]; then continue; fi
              else
                used=unknown
                log "unmeasured: could not measure $dir; running a pass anyway"
              fi
              waited=0
              passed=true
              glance-cache-pruner --config-dir /etc/glance/glance-api.conf.d/ || passed=false
              glance-cache-cleaner --config-dir /etc/glance/glance-api.conf.d/ || passed=false
              if ! $passed; then
                failures=$((failures + 1))
                log "failed: $failures consecutive, cache at $used KiB of $high"
              elif [ "$failures" -gt 0 ]; then
                log "recovered: after $failures consecutive failures"
                failures=0
              fi
            done
        resources:
          requests:
            cpu: 25m
            memory: 64Mi
          limits:
            memory: 256Mi
        volumeMounts:
          - name: config
            mountPath: /etc/glance/glance-api.conf.d/
            readOnly: true
          - name: image-cache
            mountPath: /var/lib/glance/image-cache
        securityContext:
          runAsUser: 42424
          runAsGroup: 42424
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
    volumes:
      - name: config
        configMap:
          name: imports-config-0bb38a00
      - name: backends
        secret:
          secretName: imports-backends-e2f42785
      - name: staging
        emptyDir:
          sizeLimit: 40Gi
      - name: tasks-work
        emptyDir:
          sizeLimit: 40Gi
      - name: image-cache
        emptyDir:
          sizeLimit: 256Mi
      - name: tmp
        emptyDir:
          sizeLimit: 1Gi
    securityContext:
      fsGroup: 42424
    automountServiceAccountToken: false
    terminationGracePeriodSeconds: 600
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: imports
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: imports
Deployment exposed:
  metadata:
    labels:
      app.kubernetes.io/name: glance
      app.kubernetes.io/instance: exposed
      app.kubernetes.io/managed-by: glance-operator
      app.kubernetes.io/component: api
    annotations:
      glance.c5c3.io/db-connection-hash: af26d896bab03479fdc40fccc631fbb4
      glance.c5c3.io/authtoken-hash: d990819aa5b11a8b81ac38f9a0de2890
      glance-operator/release: "2025.2"
  spec:
    containers:
      - name: glance-api
        image: example.test/glance:2025.2
        command:
          - /bin/sh
          - -eu
          - -c
          - |-
            rm -f /dev/shm/glance-draining /dev/shm/glance-task.*
            export PYTHONPATH=/etc/glance/glance-api.conf.d/${PYTHONPATH:+:$PYTHONPATH}
            case "$POD_IPS" in *:*) export OS_DEFAULT__BIND_HOST=:: ;; esac
            exec "$@"
          - start
          - glance-api
          - --config-dir
          - /etc/glance/glance-api.conf.d/
          - --config-dir
          - /etc/glance/backends.conf.d/
        env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef:
                name: exposed-db-connection
                key: connection
          - name: OS_KEYSTONE_AUTHTOKEN__PASSWORD
            valueFrom:
              secretKeyRef:
                name: exposed-service-password-61ab455d
                key: password
          - name: POD_IPS
            valueFrom:
              fieldRef:
                fieldPath: status.podIPs
          - name: MALLOC_ARENA_MAX
            value: "2"
          - name: OS_DEFAULT__HTTP_KEEPALIVE
            value: "false"
          - name: POD_UID
            valueFrom:
              fieldRef:
                fieldPath: metadata.uid
          - name: AWS_REQUEST_CHECKSUM_CALCULATION
            value: when_required
          - name: AWS_RESPONSE_CHECKSUM_VALIDATION
            value: when_required
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECURITY_STRATEGY
            value: ENCRYPT
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECRET_KEY
            valueFrom:
              secretKeyRef:
                name: exposed-generated-keys
                key: token-cache-key
        resources:
          requests:
            cpu: 100m
            memory: 512Mi
          limits:
            cpu: 500m
            memory: 1Gi
        volumeMounts:
          - name: config
            mountPath: /etc/glance/glance-api.conf.d/
            readOnly: true
          - name: backends
            mountPath: /etc/glance/backends.conf.d/
            readOnly: true
          - name: staging
            mountPath: /var/lib/glance/staging
          - name: tasks-work
            mountPath: /var/lib/glance/tasks-work
          - name: tmp
            mountPath: /tmp
        securityContext:
          runAsUser: 42424
          runAsGroup: 42424
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
          - name: glance-api
            containerPort: 9292
        startupProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 1
          timeoutSeconds: 5
          failureThreshold: 300
        readinessProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 15
          timeoutSeconds: 10
          failureThreshold: 3
        livenessProbe:
          tcpSocket:
            port: 9292
          periodSeconds: 20
          timeoutSeconds: 10
        lifecycle:
          preStop:
            exec:
              command:
                - /bin/sh
                - -c
                - |-
                  busy() {
                    grep -Eqs '^ *[0-9]+: [0-9A-F]+:244C [0-9A-F:]+ 0[14] ' /proc/net/tcp /proc/net/tcp6 && return
                    for task in /dev/shm/glance-task.*; do
                      pid=${task%.*}
                      [ -e "$task" ] && [ -d "/proc/${pid##*.}" ] && return
                    done
                    return 1
                  }
                  true >/dev/shm/glance-draining
                  sleep 5
                  while busy; do sleep 1; done
    volumes:
      - name: config
        configMap:
          name: exposed-config-bb48b1b0
      - name: backends
        secret:
          secretName: exposed-backends-4a899eb5
      - name: staging
        emptyDir:
          sizeLimit: 10Gi
      - name: tasks-work
        emptyDir:
          sizeLimit: 10Gi
      - name: tmp
        emptyDir:
          sizeLimit: 1Gi
    securityContext:
      fsGroup: 42424
    automountServiceAccountToken: false
    terminationGracePeriodSeconds: 600
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: exposed
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: exposed
Deployment managed:
  metadata:
    labels:
      app.kubernetes.io/name: glance
      app.kubernetes.io/instance: managed
      app.kubernetes.io/managed-by: glance-operator
      app.kubernetes.io/component: api
    annotations:
      glance.c5c3.io/db-connection-hash: ed783300ee1dccd8033c583f2bf0c22f
      glance.c5c3.io/authtoken-hash: b84990dea9bdf20215950f1566dcc6ad
      glance-operator/release: "2026.1"
  spec:
    containers:
      - name: glance-api
        image: example.test/glance:2026.1
        command:
          - /bin/sh
          - -eu
          - -c
          - |-
            rm -f /dev/shm/glance-draining /dev/shm/glance-task.*
            export PYTHONPATH=/etc/glance/glance-api.conf.d/${PYTHONPATH:+:$PYTHONPATH}
            case "$POD_IPS" in *:*) any='[::]' ;; *) any= ;; esac
            exec "$@" --http "$any:9292"
          - start
          - uwsgi
          - --http-auto-chunked
          - --http-chunked-input
          - --chunked-input-limit
          - "68157440"
          - --buffer-size
          - "65535"
          - --http-buffer-size
          - "32768"
          - --http-timeout
          - "900"
          - --socket-timeout
          - "900"
          - --log-master
          - --log-format
          - "%(method) %(uri) => generated %(rsize) bytes in %(msecs) msecs (%(proto) %(status)) from %(addr) for %(var.HTTP_X_FORWARDED_FOR)"
          - --http-keepalive=60
          - --module
          - glance.wsgi.api:application
          - --enable-threads
          - --master
          - --lazy-apps
          - --need-app
          - --processes
          - "2"
          - --threads
          - "16"
          - --die-on-term
        env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef:
                name: managed-db-connection
                key: connection
          - name: OS_KEYSTONE_AUTHTOKEN__PASSWORD
            valueFrom:
              secretKeyRef:
                name: managed-service-password-cd04eddc
                key: password
          - name: POD_IPS
            valueFrom:
              fieldRef:
                fieldPath: status.podIPs
          - name: MALLOC_ARENA_MAX
            value: "2"
          - name: OS_GLANCE_CONFIG_DIR
            value: /etc/glance/glance-api.conf.d/
          - name: LANG
            value: C.UTF-8
          - name: OS_WSGI__PYTHON_INTERPRETER
            value: python3
          - name: POD_UID
            valueFrom:
              fieldRef:
                fieldPath: metadata.uid
          - name: AWS_REQUEST_CHECKSUM_CALCULATION
            value: when_required
          - name: AWS_RESPONSE_CHECKSUM_VALIDATION
            value: when_required
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECURITY_STRATEGY
            value: ENCRYPT
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECRET_KEY
            valueFrom:
              secretKeyRef:
                name: managed-generated-keys
                key: token-cache-key
        resources:
          requests:
            cpu: 100m
            memory: 512Mi
          limits:
            cpu: 500m
            memory: 1Gi
        volumeMounts:
          - name: config
            mountPath: /etc/glance/glance-api.conf.d/
            readOnly: true
          - name: backends
            mountPath: /etc/glance/backends.conf.d/
            readOnly: true
          - name: backends
            mountPath: /etc/glance/glance.conf.d/
            readOnly: true
          - name: staging
            mountPath: /var/lib/glance/staging
          - name: tasks-work
            mountPath: /var/lib/glance/tasks-work
          - name: tmp
            mountPath: /tmp
        securityContext:
          runAsUser: 42424
          runAsGroup: 42424
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
          - name: glance-api
            containerPort: 9292
        startupProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 1
          timeoutSeconds: 5
          failureThreshold: 300
        readinessProbe:
          httpGet:
            path: /healthcheck
            port: 9292
          periodSeconds: 15
          timeoutSeconds: 10
          failureThreshold: 3
        livenessProbe:
          tcpSocket:
            port: 9292
          periodSeconds: 20
          timeoutSeconds: 10
        lifecycle:
          preStop:
            exec:
              command:
                - /bin/sh
                - -c
                - |-
                  busy() {
                    grep -Eqs '^ *[0-9]+: [0-9A-F]+:244C [0-9A-F:]+ 0[14] ' /proc/net/tcp /proc/net/tcp6 && return
                    for task in /dev/shm/glance-task.*; do
                      pid=${task%.*}
                      [ -e "$task" ] && [ -d "/proc/${pid##*.}" ] && return
                    done
                    return 1
                  }
                  true >/dev/shm/glance-draining
                  sleep 5
                  while busy; do sleep 1; done
    volumes:
      - name: config
        configMap:
          name: managed-config-b7fdb68e
      - name: backends
        secret:
          secretName: managed-backends-1514fb2e
      - name: staging
        emptyDir:
          sizeLimit: 10Gi
      - name: tasks-work
        emptyDir:
          sizeLimit: 10Gi
      - name: tmp
        emptyDir:
          sizeLimit: 1Gi
    securityContext:
      fsGroup: 42424
    automountServiceAccountToken: false
    terminationGracePeriodSeconds: 600
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: managed
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: glance
            app.kubernetes.io/instance: managed
StatefulSet garage-storage-0:
  metadata:
    labels:
      app.kubernetes.io/name: garage
      app.kubernetes.io/instance: garage
      app.kubernetes.io/managed-by: garage-operator
      app.kubernetes.io/component: storage
      garage.rajsingh.info/cluster: garage
      garage.rajsingh.info/tier: storage
      garage.rajsingh.info/node: garage-storage-0
      glance-operator/serving: "true"
    annotations: {}
  spec:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            garage.rajsingh.info/cluster: garage
    enableServiceLinks: false
    securityContext:
      runAsNonRoot: true
      runAsUser: 1000
      runAsGroup: 1000
      fsGroup: 1000
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile:
        type: RuntimeDefault
    containers:
      - name: garage
        image: dxflrs/garage:v2.3.0
        imagePullPolicy: IfNotPresent
        command:
          - /garage
          - server
        ports:
          - name: s3
            containerPort: 3900
          - name: rpc
            containerPort: 3901
          - name: admin
            containerPort: 3903
          - name: web
            containerPort: 3902
        env:
          - name: GARAGE_CONFIG_FILE
            value: /etc/garage/garage.toml
          - name: MALLOC_MMAP_THRESHOLD_
            value: "4194304"
          - name: GARAGE_RPC_SECRET
            valueFrom:
              secretKeyRef:
                name: garage-credentials
                key: rpc-secret
          - name: GARAGE_ADMIN_TOKEN
            valueFrom:
              secretKeyRef:
                name: garage-credentials
                key: admin-token
        resources:
          requests:
            cpu: 100m
            memory: 256Mi
          limits:
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
          - name: config
            mountPath: /etc/garage
            readOnly: true
          - name: metadata
            mountPath: /data/metadata
          - name: data
            mountPath: /data/data
    volumes:
      - name: config
        configMap:
          name: garage-config-4a96f174dbe7
StatefulSet garage-storage-1:
  metadata:
    labels:
      app.kubernetes.io/name: garage
      app.kubernetes.io/instance: garage
      app.kubernetes.io/managed-by: garage-operator
      app.kubernetes.io/component: storage
      garage.rajsingh.info/cluster: garage
      garage.rajsingh.info/tier: storage
      garage.rajsingh.info/node: garage-storage-1
      glance-operator/serving: "true"
    annotations: {}
  spec:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            garage.rajsingh.info/cluster: garage
    enableServiceLinks: false
    securityContext:
      runAsNonRoot: true
      runAsUser: 1000
      runAsGroup: 1000
      fsGroup: 1000
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile:
        type: RuntimeDefault
    containers:
      - name: garage
        image: dxflrs/garage:v2.3.0
        imagePullPolicy: IfNotPresent
        command:
          - /garage
          - server
        ports:
          - name: s3
            containerPort: 3900
          - name: rpc
            containerPort: 3901
          - name: admin
            containerPort: 3903
          - name: web
            containerPort: 3902
        env:
          - name: GARAGE_CONFIG_FILE
            value: /etc/garage/garage.toml
          - name: MALLOC_MMAP_THRESHOLD_
            value: "4194304"
          - name: GARAGE_RPC_SECRET
            valueFrom:
              secretKeyRef:
                name: garage-credentials
                key: rpc-secret
          - name: GARAGE_ADMIN_TOKEN
            valueFrom:
              secretKeyRef:
                name: garage-credentials
                key: admin-token
        resources:
          requests:
            cpu: 100m
            memory: 256Mi
          limits:
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
          - name: config
            mountPath: /etc/garage
            readOnly: true
          - name: metadata
            mountPath: /data/metadata
          - name: data
            mountPath: /data/data
    volumes:
      - name: config
        configMap:
          name: garage-config-4a96f174dbe7
StatefulSet garage-storage-2:
  metadata:
    labels:
      app.kubernetes.io/name: garage
      app.kubernetes.io/instance: garage
      app.kubernetes.io/managed-by: garage-operator
      app.kubernetes.io/component: storage
      garage.rajsingh.info/cluster: garage
      garage.rajsingh.info/tier: storage
      garage.rajsingh.info/node: garage-storage-2
      glance-operator/serving: "true"
    annotations: {}
  spec:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            garage.rajsingh.info/cluster: garage
    enableServiceLinks: false
    securityContext:
      runAsNonRoot: true
      runAsUser: 1000
      runAsGroup: 1000
      fsGroup: 1000
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile:
        type: RuntimeDefault
    containers:
      - name: garage
        image: dxflrs/garage:v2.3.0
        imagePullPolicy: IfNotPresent
        command:
          - /garage
          - server
        ports:
          - name: s3
            containerPort: 3900
          - name: rpc
            containerPort: 3901
          - name: admin
            containerPort: 3903
          - name: web
            containerPort: 3902
        env:
          - name: GARAGE_CONFIG_FILE
            value: /etc/garage/garage.toml
          - name: MALLOC_MMAP_THRESHOLD_
            value: "4194304"
          - name: GARAGE_RPC_SECRET
            valueFrom:
              secretKeyRef:
                name: garage-credentials
                key: rpc-secret
          - name: GARAGE_ADMIN_TOKEN
            valueFrom:
              secretKeyRef:
                name: garage-credentials
                key: admin-token
        resources:
          requests:
            cpu: 100m
            memory: 256Mi
          limits:
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
          - name: config
            mountPath: /etc/garage
            readOnly: true
          - name: metadata
            mountPath: /data/metadata
          - name: data
            mountPath: /data/data
    volumes:
      - name: config
        configMap:
          name: garage-config-4a96f174dbe7
StatefulSet handbook0example:
  metadata:
    labels:
      sites.ecmwf.int/app: site
      sites.ecmwf.int/id: handbook0example
      sites.ecmwf.int/name: handbook
      sites.ecmwf.int/owner: web-team
      sites.ecmwf.int/space: docs
      app.kubernetes.io/name: site-handbook0example
    annotations:
      glance-operator/site-revision: ToBhdu1EmHDGWMSW0dL6U_WOZoEMquKMWpGdVawjqAI
      glance-operator/site-grants: admin:U0l_L_-6W3X_ public:D9AaVVexZVuh
      sites.ecmwf.int/operator_bound: "true"
  spec:
    initContainers:
      - name: site-initializer
        image: glance-operator:dev
        command:
          - node
          - --max-old-space-size=48
          - --max-semi-space-size=2
          - /opt/glance-operator/dist/operator/site/main.js
          - site-initializer
          - --claim=/srv/site-claim
          - --max-upload-mib=1024
        envFrom:
          - configMapRef:
              name: handbook0example
        env:
          - name: NAMESPACE
            value: ""
          - name: KUBERNETES_SERVICE_HOST
            value: ""
          - name: KUBERNETES_SERVICE_PORT
            value: ""
          - name: KUBERNETES_SERVICE_PORT_HTTPS
            value: ""
          - name: KUBERNETES_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP
            value: ""
          - name: KUBERNETES_PORT_443_TCP_ADDR
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PROTO
            value: ""
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
          limits:
            cpu: 100m
            memory: 64Mi
        volumeMounts:
          - name: content
            mountPath: /srv/site-claim
          - name: files
            mountPath: /etc/site
            readOnly: true
          - name: site-initializer-tmp
            mountPath: /tmp
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
    containers:
      - name: site-oauth2
        image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.6
        command:
          - oauth2-proxy
          - --config=/etc/site/oauth2.cfg
          - --alpha-config=/etc/site/alpha-oauth2.cfg
        ports:
          - name: http
            containerPort: 4180
            protocol: TCP
        readinessProbe:
          httpGet:
            path: /ping
            port: 4180
          periodSeconds: 5
          timeoutSeconds: 5
        envFrom:
          - configMapRef:
              name: handbook0example
        env:
          - name: NAMESPACE
            value: ""
          - name: KUBERNETES_SERVICE_HOST
            value: ""
          - name: KUBERNETES_SERVICE_PORT
            value: ""
          - name: KUBERNETES_SERVICE_PORT_HTTPS
            value: ""
          - name: KUBERNETES_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP
            value: ""
          - name: KUBERNETES_PORT_443_TCP_ADDR
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PROTO
            value: ""
          - name: OAUTH2_PROXY_COOKIE_SECRET
            valueFrom:
              secretKeyRef:
                name: handbook0example-oauth2
                key: cookie-secret
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
          limits:
            cpu: 100m
            memory: 64Mi
        volumeMounts:
          - name: files
            mountPath: /etc/site
            readOnly: true
          - name: templates
            mountPath: /etc/site-templates
            readOnly: true
          - name: site-oauth2-tmp
            mountPath: /tmp
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      - name: site-proxy
        image: docker.io/library/nginx:1.31.1-alpine
        command:
          - nginx
          - -e
          - stderr
          - -c
          - /etc/site/nginx.conf
        readinessProbe:
          httpGet:
            path: /healthz
            port: 4180
          periodSeconds: 5
          timeoutSeconds: 5
        envFrom:
          - configMapRef:
              name: handbook0example
        env:
          - name: NAMESPACE
            value: ""
          - name: KUBERNETES_SERVICE_HOST
            value: ""
          - name: KUBERNETES_SERVICE_PORT
            value: ""
          - name: KUBERNETES_SERVICE_PORT_HTTPS
            value: ""
          - name: KUBERNETES_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP
            value: ""
          - name: KUBERNETES_PORT_443_TCP_ADDR
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PROTO
            value: ""
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
          limits:
            cpu: 100m
            memory: 64Mi
        volumeMounts:
          - name: content
            mountPath: /srv/site-claim
            readOnly: true
          - name: files
            mountPath: /etc/site
            readOnly: true
          - name: site-proxy-tmp
            mountPath: /tmp
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      - name: site-api
        image: glance-operator:dev
        command:
          - node
          - --max-old-space-size=48
          - --max-semi-space-size=2
          - /opt/glance-operator/dist/operator/site/main.js
          - site-api
          - --port=10000
          - --claim=/srv/site-claim
          - --max-upload-mib=1024
          - --webdav-url=http://127.0.0.1:7000
          - --s3-url=http://127.0.0.1:6000
        startupProbe:
          httpGet:
            path: /healthz-site-api
            port: 4180
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 300
        envFrom:
          - configMapRef:
              name: handbook0example
        env:
          - name: NAMESPACE
            value: ""
          - name: KUBERNETES_SERVICE_HOST
            value: ""
          - name: KUBERNETES_SERVICE_PORT
            value: ""
          - name: KUBERNETES_SERVICE_PORT_HTTPS
            value: ""
          - name: KUBERNETES_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP
            value: ""
          - name: KUBERNETES_PORT_443_TCP_ADDR
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PROTO
            value: ""
          - name: MASTER_TOKEN
            valueFrom:
              secretKeyRef:
                name: handbook0example
                key: MASTER_TOKEN
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
          limits:
            cpu: 100m
            memory: 128Mi
        volumeMounts:
          - name: content
            mountPath: /srv/site-claim
          - name: files
            mountPath: /etc/site
            readOnly: true
          - name: site-api-tmp
            mountPath: /tmp
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      - name: site-webdav
        image: docker.io/rclone/rclone:1.73.3
        command:
          - rclone
          - serve
          - webdav
          - /srv/site-claim/content
          - --baseurl=/docs/handbook/.site/webdav/
          - --addr=127.0.0.1:7000
          - --config=/dev/null
          - --dir-cache-time=0s
          - --skip-links
          - --buffer-size=0
          - --cache-dir=/tmp
          - --log-level=NOTICE
        startupProbe:
          httpGet:
            path: /healthz-site-webdav
            port: 4180
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 300
        envFrom:
          - configMapRef:
              name: handbook0example
        env:
          - name: NAMESPACE
            value: ""
          - name: KUBERNETES_SERVICE_HOST
            value: ""
          - name: KUBERNETES_SERVICE_PORT
            value: ""
          - name: KUBERNETES_SERVICE_PORT_HTTPS
            value: ""
          - name: KUBERNETES_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP
            value: ""
          - name: KUBERNETES_PORT_443_TCP_ADDR
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PROTO
            value: ""
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
          limits:
            cpu: 100m
            memory: 128Mi
        volumeMounts:
          - name: content
            mountPath: /srv/site-claim
          - name: files
            mountPath: /etc/site
            readOnly: true
          - name: site-webdav-tmp
            mountPath: /tmp
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      - name: site-s3
        image: docker.io/rclone/rclone:1.73.3
        command:
          - rclone
          - serve
          - s3
          - ":combine:"
          - --combine-upstreams=site=/srv/site-claim/content
          - --addr=127.0.0.1:6000
          - --config=/dev/null
          - --dir-cache-time=0s
          - --skip-links
          - --buffer-size=0
          - --cache-dir=/tmp
          - --log-level=NOTICE
        startupProbe:
          httpGet:
            path: /healthz-site-s3
            port: 4180
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 300
        envFrom:
          - configMapRef:
              name: handbook0example
        env:
          - name: NAMESPACE
            value: ""
          - name: KUBERNETES_SERVICE_HOST
            value: ""
          - name: KUBERNETES_SERVICE_PORT
            value: ""
          - name: KUBERNETES_SERVICE_PORT_HTTPS
            value: ""
          - name: KUBERNETES_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP
            value: ""
          - name: KUBERNETES_PORT_443_TCP_ADDR
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PORT
            value: ""
          - name: KUBERNETES_PORT_443_TCP_PROTO
            value: ""
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
          limits:
            cpu: 100m
            memory: 128Mi
        volumeMounts:
          - name: content
            mountPath: /srv/site-claim
          - name: files
            mountPath: /etc/site
            readOnly: true
          - name: site-s3-tmp
            mountPath: /tmp
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
        terminationMessagePolicy: FallbackToLogsOnError
    volumes:
      - name: content
        persistentVolumeClaim:
          claimName: handbook0example
      - name: files
        configMap:
          name: handbook0example-files
          items:
            - key: nginx.conf
              path: nginx.conf
            - key: mime.types
              path: mime.types
            - key: oauth2.cfg
              path: oauth2.cfg
            - key: alpha-oauth2.cfg
              path: alpha-oauth2.cfg
            - key: oauth2-error.html
              path: oauth2-error.html
            - key: listing-header.html
              path: listing-header.html
            - key: listing-footer.html
              path: listing-footer.html
            - key: retention-banner.html
              path: retention-banner.html
            - key: admin-logo.svg
              path: admin-logo.svg
            - key: admin-favicon.svg
              path: admin-favicon.svg
            - key: revision-ToBhdu1EmHDGWMSW0dL6U_WOZoEMquKMWpGdVawjqAI
              path: revision
      - name: templates
        configMap:
          name: handbook0example-files
          items:
            - key: oauth2-error.html
              path: error.html
      - name: site-oauth2-tmp
        emptyDir: {}
      - name: site-proxy-tmp
        emptyDir: {}
      - name: site-api-tmp
        emptyDir: {}
      - name: site-webdav-tmp
        emptyDir: {}
      - name: site-s3-tmp
        emptyDir: {}
      - name: site-initializer-tmp
        emptyDir: {}
    automountServiceAccountToken: false
    enableServiceLinks: false
    securityContext:
      runAsUser: 65534
      runAsGroup: 65534
      runAsNonRoot: true
      fsGroup: 65534
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile:
        type: RuntimeDefault
