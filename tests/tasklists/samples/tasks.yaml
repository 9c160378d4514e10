project: Pyrometer
defaults: &open
  status: todo
tasks:
  - id: 1.1
    title: Buy a probe
    status: done
  - <<: *open
    id: 1.2
    title: Calibrate the probe
    depends_on: [1.10]
  - id: 1.10
    title: Mount the probe
    description: |
      Through the wall.
      - [ ] Seal the hole
