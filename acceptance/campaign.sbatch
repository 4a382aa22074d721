#!/usr/bin/env bash
# A whole campaign: each miniapp that the contract names, several times on every node, then signoff.
#
#   sbatch --nodes=64 campaign.sbatch CONTRACT [FOLDER]
#
# FOLDER, campaign-JOBID by default, gets the results, report.html and exclude.txt. The job's exit
# status is signoff's. These variables change what it does:
#
#   SHAKEDOWN_BIN       the folder of the executables, if it is not in PATH
#   LAUNCHES            launches of each miniapp; 5
#   RANKS_PER_NODE      for mpi_pingpong and pgas_gather; 1, or 2 in a job of one node
#   IO_RANKS_PER_NODE   for nc4_parallel_io; the same
#   IO_DIR              a folder on the file system under test; FOLDER
#   DEVICES_PER_NODE    tasks of kokkos_umap on a node: one for each GPU, if it is built for GPUs; 1
#
#SBATCH --job-name=shakedown
#SBATCH --exclusive
#SBATCH --time=2:00:00
set -euo pipefail

die() {
  echo "campaign.sbatch: $*" >&2
  exit 1
}

[[ -n ${SLURM_JOB_NODELIST-} && $# -ge 1 && $# -le 2 ]] ||
  die "usage: sbatch --nodes=N campaign.sbatch CONTRACT [FOLDER]"
PATH=${SHAKEDOWN_BIN:+$SHAKEDOWN_BIN:}$PATH
command -v signoff >/dev/null || die "signoff is not in PATH; set SHAKEDOWN_BIN"
folder=${2:-campaign-$SLURM_JOB_ID}
mapfile -t hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
nodes=${#hosts[@]}
: "${LAUNCHES:=5}" "${RANKS_PER_NODE:=$((nodes > 1 ? 1 : 2))}" "${DEVICES_PER_NODE:=1}"
: "${IO_RANKS_PER_NODE:=$RANKS_PER_NODE}" "${IO_DIR:=$folder}"
for name in LAUNCHES RANKS_PER_NODE IO_RANKS_PER_NODE DEVICES_PER_NODE; do
  [[ ${!name} =~ ^[1-9][0-9]*$ ]] || die "$name is '${!name}'; it must be 1 or more"
done

# A mistake in the contract stops the job here. For a missing miniapp, signoff says NOT TESTED.
miniapps=()
for name in mpi_pingpong pgas_gather nc4_parallel_io kokkos_umap ocl_uncoalesced; do
  if ! command -v "$name" >/dev/null; then
    echo "campaign.sbatch: warning: $name is not installed" >&2
  elif message=$("$name" --limits "$1" --dry-run 2>&1 >/dev/null); then
    miniapps+=("$name")
    [[ -z $message ]] || echo "$message" >&2
  elif [[ $message != *"has no clause for $name" ]]; then
    die "$message"
  fi
done

# The copy is what is measured, judged and checksummed, whatever happens to the original meanwhile.
contract=$folder/contract.csv
mkdir -p -- "$folder"
[[ -z $(ls -A -- "$folder") ]] || die "$folder is not empty; name a new folder"
cp -- "$1" "$contract"

# Results carry the name that a node calls itself, which need not be Slurm's name for it.
printf '%s\n' "${hosts[@]}" >"$folder/hosts.txt"
# shellcheck disable=SC2016 # Each node expands these.
srun --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 \
  sh -c 'echo "$SLURMD_NODENAME=$(uname -n)"' </dev/null |
  grep -Ex '[[:alnum:]._-]+=[[:alnum:]._-]+' >>"$folder/hosts.txt" || true

# step NAME NODES TASKS_PER_NODE SRUN_OPTION... MINIAPP OPTION...
step() {
  local out=$folder/launch-$launch/$1 status=0
  mkdir -p -- "$out"
  srun --nodes="$2" --ntasks=$(($2 * $3)) --ntasks-per-node="$3" "${@:4}" \
    --limits "$contract" --out "$out" </dev/null >"$out/output.txt" 2>&1 || status=$?
  echo "launch $launch of $LAUNCHES, $1: status $status; see $out/output.txt"
  # A step or a task that never started must not vanish: an empty file is INCOMPLETE.
  local files=("$out"/*.jsonl) runs=1
  case $1 in kokkos_umap | ocl_uncoalesced) runs=$(($2 * $3)) ;; esac
  [[ -e ${files[0]} && ${#files[@]} -ge $runs ]] || : >"$out/never-started.jsonl"
}

run_pairs() {
  if ((nodes > 1 && nodes * RANKS_PER_NODE % 2)); then
    # One node would sit out, so the first and the last take turns.
    step "$1-a" $((nodes - 1)) "$RANKS_PER_NODE" --kill-on-bad-exit --exclude="${hosts[-1]}" "$1"
    step "$1-b" $((nodes - 1)) "$RANKS_PER_NODE" --kill-on-bad-exit --exclude="${hosts[0]}" "$1"
    # Those two have not met, and pairing=all owes every pair.
    if [[ $("$1" --limits "$contract" --dry-run 2>/dev/null) == *pairing=all* ]]; then
      step "$1-c" $((nodes - 1)) "$RANKS_PER_NODE" --kill-on-bad-exit --exclude="${hosts[1]}" "$1"
    fi
  else
    step "$1" "$nodes" "$RANKS_PER_NODE" --kill-on-bad-exit "$1"
  fi
}

# Each task is a run of its own, and one that misses a limit must not end the others.
run_tasks() {
  step "$1" "$nodes" "$2" --cpus-per-task=$((SLURM_CPUS_ON_NODE / $2)) --kill-on-bad-exit=0 \
    --wait=0 "$1" "${@:3}"
}

export OMP_PROC_BIND=${OMP_PROC_BIND:-spread} OMP_PLACES=${OMP_PLACES:-threads}
for ((launch = 1; launch <= LAUNCHES; launch++)); do
  for name in "${miniapps[@]}"; do
    case $name in
      nc4_parallel_io)
        step "$name" "$nodes" "$IO_RANKS_PER_NODE" --kill-on-bad-exit "$name" --dir "$IO_DIR"
        ;;
      kokkos_umap) run_tasks "$name" "$DEVICES_PER_NODE" ;;
      ocl_uncoalesced) run_tasks "$name" 1 --device all ;;
      *) run_pairs "$name" ;;
    esac
  done
done

signoff --limits "$contract" --hosts "$folder/hosts.txt" --html "$folder/report.html" \
  --exclude-file "$folder/exclude.txt" "$folder"
