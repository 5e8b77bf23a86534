#!/bin/sh
# A stand-in for a router's console, so that the examples run anywhere.
boot() {
  echo 'Booting RouterWare'
  printf 'login: '
  read -r user
  stty -echo
  printf 'Password: '
  read -r password
  stty echo
  echo
  [ "$user:$password" = admin:letmein ] || exit 1
}

boot
while printf '\033[1mrouter#\033[0m ' && read -r line; do
  case $line in
    'show version') echo 'RouterWare 4.2.1' ;;
    'show '*) echo 'eth0 link up' ;;
    'tunnel add') echo "created tunnel $$" ;;
    "tunnel delete $$") echo 'tunnel deleted' ;;
    reload) boot ;;
    ?*) echo '% Invalid input' ;;
  esac
done
