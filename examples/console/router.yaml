# Run it with: seatrial console examples/console/router.yaml
info:
  purpose: A tunnel can be made and deleted, and the router comes back from a reload
  version: ["1, first version"]
  overwatcher revision required: 20181012

# Flags such as --telnet --server HOST --port 23 run the same test on another device.
target:
  command: [./router.sh]

secrets:
  password: letmein # or {env: ROUTER_PASSWORD}

markers:
  "router#": shell
  "Booting": boot
  "login:": login
  "Password:": password
  "link up": link
  "tunnel deleted": deleted
  "% Invalid input": mistake # no step awaits it, so it fails the test

patterns:
  'created tunnel (?P<tunnel>\d+)': created

prompts: [shell]

triggers:
  boot: [WATCH_STATES, TRIGGER_START]
  login: [admin]
  password: ["${password}"]
  link: [NOTSTRICT, COUNT]

actions:
  look_around: [{ shuffle: [show version, show interfaces, show routes] }]
  add_tunnel: [TIMECMD, tunnel add]
  delete_tunnel: ["tunnel delete ${tunnel}"]
  reboot: [IGNORE_STATES, TRIGGER_STOP, reload]

initconfig: [shell]

test: [look_around, add_tunnel, created, delete_tunnel, deleted, reboot, boot, login, password, shell]

options:
  timeout: 10
