# shellcheck shell=bash
# Inside the guest: four nodes, fully meshed. A cable is a veth pair with a verbs device at each end;
# the end on node I that faces node J is the interface cableIJ and the device rxeIJ.
nodes=(0 1 2 3)

add_cable() {
  ip -batch - <<END
link add name cable$1$2 mtu 9000 type veth peer name cable$2$1 mtu 9000
address add 10.$1.$2.1/30 dev cable$1$2
address add 10.$1.$2.2/30 dev cable$2$1
link set dev cable$1$2 up
link set dev cable$2$1 up
END
  rdma link add "rxe$1$2" type rxe netdev "cable$1$2"
  rdma link add "rxe$2$1" type rxe netdev "cable$2$1"
}

make_mesh() {
  local i j
  ulimit -l unlimited
  # Both ends of each cable are on one kernel, which would drop packets from its own addresses.
  echo 1 >/proc/sys/net/ipv4/conf/all/accept_local
  for i in "${nodes[@]}"; do
    for j in "${nodes[@]:i+1}"; do add_cable "$i" "$j"; done
  done
  cat >/run/devices.json <<END
[[null, "rxe01", "rxe02", "rxe03"],
 ["rxe10", null, "rxe12", "rxe13"],
 ["rxe20", "rxe21", null, "rxe23"],
 ["rxe30", "rxe31", "rxe32", null]]
END
}

# bytes_sent END: what has left the cable end END, such as 01.
bytes_sent() { echo "$(<"/sys/class/net/cable$1/statistics/tx_bytes")"; }

# start_job PROGRAM...: starts a rank on each node as mlx.launch would. Rank R writes to /run/R.log.
port=20000
start_job() {
  local rank
  port=$((port + 1)) ranks=()
  rm -f /run/?.log
  for rank in "${nodes[@]}"; do
    MLX_RANK=$rank MLX_IBV_DEVICES=/run/devices.json MLX_JACCL_COORDINATOR=127.0.0.1:$port \
      BOLTCCL_HOST=node$rank BOLTCCL_KEY=a-key-for-the-guest-and-for-no-other-place \
      timeout -s KILL 200 "$@" >"/run/$rank.log" 2>&1 &
    ranks+=($!)
  done
}

# Waits for the job, and sets `statuses` to its ranks' exit statuses. One that hung has 137.
finish_job() {
  local rank status
  statuses=
  for rank in "${ranks[@]}"; do
    wait "$rank" && status=0 || status=$?
    statuses+=${statuses:+ }$status
  done
}
