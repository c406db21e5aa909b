apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: hindsight
spec:
  # The autoscaler sets this from here on.
  replicas: 4
  scheduling: Packed
  template:
    spec:
      ports:
        - name: native
          containerPort: 7777
          protocol: UDP
        - name: web
          containerPort: 7778
          protocol: UDP
      health:
        # Health begins once the level has loaded. Give a large level longer.
        initialDelaySeconds: 30
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 16
      template:
        spec:
          containers:
            - name: hindsight
              # Put the name under which you pushed the image here.
              image: hindsight-server:0.1.0
              args:
                - --agones
                - --max-players=16
                - --token-secret=/secrets/fleet.key
                - --token-audience=$(SERVER_NAME)
              env:
                # A pod has the name of its GameServer.
                - name: SERVER_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
              # There is no limit on the processor, because throttling would make ticks late.
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
                limits:
                  memory: 512Mi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                runAsNonRoot: true
              volumeMounts:
                - name: token-secret
                  mountPath: /secrets
                  readOnly: true
          volumes:
            - name: token-secret
              secret:
                secretName: hindsight-tokens
