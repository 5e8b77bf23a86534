#!/bin/sh
# A small device on a terminal: a prompt, a few commands, a login and a reboot.
login() {
  printf 'login: '
  read -r user
  stty -echo
  printf 'Password: '
  read -r password
  stty echo
  printf '\n'
  [ "$user:$password" = admin:hunter2 ] || { echo 'Login incorrect'; login; }
}

while printf 'box# ' && read -r command rest; do
  case $command in
    '') ;;
    ver) echo 'fw 1.0' ;;
    warn) echo 'link flap' ;;
    crash) echo 'Kernel panic' ;;
    wear) [ $((uses += 1)) -lt 3 ] && echo 'fw 1.0' || echo 'Kernel panic' ;;
    say) echo "$rest" ;;
    colour) printf '\033[1;32mfw\033[0m 1.0 caf\303\251\n' ;;
    nap) sleep "$rest" ;;
    confirm)
      stty -icanon
      printf 'Sure? '
      key=$(dd bs=1 count=1 2>/dev/null)
      stty icanon
      printf '\npressed %s\n' "$key"
      ;;
    logout) login ;;
    restart)
      echo 'going down'
      sleep 0.3
      echo 'Booting'
      login
      ;;
    quit) exit 3 ;;
    *) echo "unknown command" ;;
  esac
done
