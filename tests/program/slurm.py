"""A throwaway Slurm cluster of two nodes, in a network namespace that has only loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import KINFILL, wait_for

NEEDED = ["munged", "mungekey", "slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip"]
NODES = ["left", "right"]


class Cluster:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="slurm"))  # Short, for the sockets' sake.
        self.folder.chmod(0o755)
        self.daemons = []
        self.environment = os.environ | {
            "PATH": f"{KINFILL.parent}:{os.environ['PATH']}",
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            # Two nodes on one host would confuse the shared-memory transport.
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMP_WAIT_POLICY": "passive",
        }

    @staticmethod
    def obstacle():
        if missing := [name for name in NEEDED if not shutil.which(name)]:
            return f"Slurm cannot start without {', '.join(missing)}"
        if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"]).returncode != 0:
            return "Slurm cannot start without root and a network namespace"
        return None

    def configure(self):
        host, here = socket.gethostname().split(".")[0], self.folder
        settings = {
            "ClusterName": "tests",
            "SlurmctldHost": f"{host}(127.0.0.1)",
            "SlurmUser": "root",
            "AuthInfo": f"socket={here}/munge.socket,cred_expire=5",  # Also the wait to requeue.
            "StateSaveLocation": here,
            "SlurmctldPidFile": here / "controller.pid",
            "SlurmdPidFile": here / "%n.pid",
            "SlurmdSpoolDir": here / "%n",
            "TmpFS": here / "%n",
            "ProctrackType": "proctrack/linuxproc",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SlurmdParameters": "config_overrides",
            "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
            "KillWait": 2,
            "MailProg": shutil.which("true"),
            "PartitionName": "all Nodes=ALL Default=YES",
        }
        lines = [
            f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 Port={7001 + i} CPUs=4"
            for i, node in enumerate(NODES)
        ] + [f"{name}={value}" for name, value in settings.items()]
        (here / "slurm.conf").write_text("\n".join(lines) + "\n")
        for node in NODES:
            (here / node).mkdir()

    def spawn(self, *words):
        with open(self.folder / "daemons.log", "a") as log:
            self.daemons.append(
                subprocess.Popen(words, env=self.environment, stdout=log, stderr=log)
            )

    def start(self):
        self.configure()
        here = self.folder
        subprocess.run(["mungekey", f"--keyfile={here}/munge.key"], check=True)
        # Slurm's name lookups need an address besides 127.0.0.1.
        network = 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$@"'
        files = [f"--{kind}-file={here}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        munged = ["munged", "--foreground", "--force", f"--socket={here}/munge.socket", *files]
        self.spawn("unshare", "--net", "sh", "-c", network, "sh", *munged)
        wait_for((here / "munge.socket").exists)
        self.inside = ["nsenter", f"--net=/proc/{self.daemons[0].pid}/ns/net"]
        self.spawn(*self.inside, "slurmctld", "-D")
        for node in NODES:
            self.spawn(*self.inside, "slurmd", "-D", "-N", node)
        wait_for(lambda: self.ask("sinfo", "-h", "-t", "idle", "-o", "%D", check=False) == "2")

    def stop(self):
        if len(self.daemons) > 1:
            self.ask("scancel", "--partition=all", check=False)
            wait_for(lambda: not self.ask("squeue", "-h", check=False))
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(self.folder)

    def ask(self, *words, check=True):
        return subprocess.run(
            [*self.inside, *map(str, words)],
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
            check=check,
        ).stdout.strip()

    def submit(self, *words):
        return self.ask("sbatch", "--parsable", "--output=job.log", *words)

    def finish(self, job):
        """Waits for a job, and returns the final states of its tasks."""

        def states():
            return set(self.ask("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").split())

        wait_for(lambda: states() <= {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT"}, 400)
        return states()
