"""What the folder really lies on."""

import json
import os
import socket

import pytest

from nc4_parallel_io.test_faults import NAME, on_a_mount
from support.launch import command_line, needs_root

pytestmark = needs_root


@pytest.mark.parametrize(
    ("listed", "where", "verdict"),
    [
        ("", "filesystem=tmpfs", "PASS"),
        ("/disk2", "mount=*/files", "PASS"),
        ("/disk/", "", "NOT TESTED"),
        ("/link", "", "NOT TESTED"),
        ("", "filesystem=lustre", "NOT TESTED"),
        ("", "mount=*/disk", "NOT TESTED"),
    ],
)
def test_a_clause_is_not_met_on_another_file_system(
    flags, folder, tmp_path, listed, where, verdict
):
    (tmp_path / "fstab").write_text(f"# disks\n/dev/nvme1n1 {folder}{listed} xfs nofail 0 0\n")
    case = "workload=checkpoint grid=2x2x64x96 variables=2 layout=tuned access=independent"
    (tmp_path / "c.csv").write_text(
        "id,miniapp,where,metric,stat,op,limit,unit,allow\n"
        f"IO,{NAME},{case} chunks=contiguous cache=32 {where},write_time,median,<=,30,s,in-memory\n"
    )
    script = """mount --bind "$0" /etc/fstab || exit 77
        mkdir "$1" && ln -s disk "$1/../link" && shift && "$@" """
    command = command_line(NAME, *flags(dir=folder / "disk", limits=tmp_path / "c.csv"), ranks=2)
    done = on_a_mount(
        "size=64m", folder, ["sh", "-c", script, tmp_path / "fstab", folder / "disk", *command]
    )
    assert f"{verdict:12}IO" in done.stdout
    assert ("labelled not-mounted" in " ".join(done.stdout.split())) == (
        listed in ("/disk/", "/link")
    )


def result_after(script, flags, folder, tmp_path):
    """Of a run in `folder`/local. The script starts in `folder`, a tmpfs, and $0 is on a disk."""
    if os.major(tmp_path.stat().st_dev) == 0:
        pytest.skip("needs a local disk")
    (tmp_path / "fstab").write_text(f"/dev/nvme1n1 {folder}/nvme ext4 nofail 0 0\n")
    setting = f"""cd "$1" && mkdir nvme local && mount --bind "$0/fstab" /etc/fstab || exit 77
        disk() {{ truncate -s 16M "$1" && mkfs.ext4 -q "$1" &&
          {{ mount -o loop "$1" "$2" || exit 77; }}; }}
        {script} && shift && "$@" """
    command = command_line(NAME, *flags(dir=folder / "local", format="json"), ranks=2)
    done = on_a_mount("size=64m", folder, ["sh", "-c", setting, tmp_path, folder, *command])
    assert done.status == 0
    records = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    return next(record for record in records if record["record"] == "result")


@pytest.mark.parametrize("mounted", [True, False])
def test_a_bind_is_followed_to_its_disk(flags, folder, tmp_path, mounted):
    script = 'disk "$0/boot.img" "$1" && cd "$1" && mkdir nvme local'
    if mounted:
        script += ' && disk "$0/nvme.img" nvme'
    script += ' && mkdir "nvme/a job" && mount --bind "nvme/a job" local'
    result = result_after(script, flags, folder, tmp_path)
    assert result["details"]["mount"] == str(folder / "local")
    assert result["details"]["volume"] == str(folder / "nvme" if mounted else folder)
    assert ("not-mounted" in result["labels"]) == (not mounted)


@pytest.mark.parametrize(
    ("listed", "lacks"),
    [("/dev/nvme0n1 $1/local ext4 nofail", True), ("job $1/local none bind", False)],
)
def test_a_bind_does_not_stand_in_for_a_disk(flags, folder, tmp_path, listed, lacks):
    script = f'echo "{listed} 0 0" >>/etc/fstab && disk "$0/nvme.img" nvme && mkdir nvme/job'
    result = result_after(script + " && mount --bind nvme/job local", flags, folder, tmp_path)
    assert ("not-mounted" in result["labels"]) == lacks
    assert result["details"].get("not_mounted_on") == (socket.gethostname() if lacks else None)


@pytest.mark.parametrize(("image", "in_memory"), [("$0/image", False), ("image", True)])
def test_a_loop_device_is_what_its_file_lies_on(flags, folder, tmp_path, image, in_memory):
    result = result_after(f'disk "{image}" local', flags, folder, tmp_path)
    assert "volume" not in result["details"]
    assert ("in-memory" in result["labels"]) == in_memory
    assert result["details"].get("in_memory_on") == (socket.gethostname() if in_memory else None)


@pytest.mark.parametrize("mounted", [True, False])
def test_an_image_is_followed_to_its_missing_disk(flags, folder, tmp_path, mounted):
    script = "mount -t tmpfs nvme nvme && " * mounted + "disk nvme/job.img local"
    assert ("not-mounted" in result_after(script, flags, folder, tmp_path)["labels"]) != mounted


@pytest.mark.parametrize("hidden", [False, True])
def test_a_disk_under_a_later_mount_is_not_the_one_that_is_measured(
    flags, folder, tmp_path, hidden
):
    cover = 'mount -t tmpfs cover "$1" && cd "$1" && mkdir local'
    disk = 'disk "$0/nvme.img" local'
    result = result_after(
        " && ".join([disk, cover] if hidden else [cover, disk]), flags, folder, tmp_path
    )
    assert result["details"]["filesystem"] == ("tmpfs" if hidden else "ext4")
    assert result["details"]["mount"] == str(folder if hidden else folder / "local")
    assert ("in-memory" in result["labels"]) == hidden


@pytest.mark.parametrize("direct", ["on", "off"])
def test_an_image_may_be_read_from_the_cache_of_its_file(flags, folder, tmp_path, direct):
    script = 'disk "$0/image" local && device=$(findmnt -no SOURCE "$1/local")'
    script += f' && {{ losetup --direct-io={direct} "$device" || exit 77; }}'
    result = result_after(script, flags, folder, tmp_path)
    assert ("maybe-cached" in result["labels"]) == (direct == "off")


@pytest.mark.parametrize("data", ["ordered", "journal"])
def test_so_may_one_whose_file_system_ignores_direct_io(flags, folder, tmp_path, data):
    script = f"""truncate -s 64M "$0/outer" && mkfs.ext4 -q "$0/outer" &&
        {{ mount -o loop,data={data} "$0/outer" nvme || exit 77; }} && disk nvme/image local &&
        for point in nvme local; do
          losetup --direct-io=on "$(findmnt -no SOURCE "$1/$point")" || exit 77
        done"""
    result = result_after(script, flags, folder, tmp_path)
    assert ("maybe-cached" in result["labels"]) == (data == "journal")


@pytest.mark.parametrize("volatile", [False, True])
def test_an_overlay_is_its_upper_disk_if_it_lets_writes_reach_it(flags, folder, tmp_path, volatile):
    options = "lowerdir=lower,upperdir=$1/nvme/upper,workdir=$1/nvme/work" + ",volatile" * volatile
    script = 'disk "$0/nvme.img" nvme && mkdir lower nvme/upper nvme/work'
    script += f' && {{ mount -t overlay -o "{options}" overlay local || exit 77; }}'
    result = result_after(script, flags, folder, tmp_path)
    assert result["details"]["mount"] == str(folder / "local")
    assert result["details"]["volume"] == str(folder / "nvme")
    assert ("in-memory" in result["labels"]) == volatile


@pytest.mark.parametrize(("image", "in_memory"), [("$0/image", False), ("image", True)])
def test_an_overlay_does_not_hide_the_image_under_it(flags, folder, tmp_path, image, in_memory):
    options = "lowerdir=lower,upperdir=$1/nvme/upper,workdir=$1/nvme/work"
    script = f'disk "{image}" nvme && mkdir lower nvme/upper nvme/work'
    script += f' && {{ mount -t overlay -o "{options}" overlay local || exit 77; }}'
    result = result_after(script, flags, folder, tmp_path)
    assert ("in-memory" in result["labels"]) == in_memory
    assert "maybe-cached" in result["labels"]


def test_an_image_in_memory_that_is_out_of_sight_is_no_disk(flags, folder, tmp_path):
    script = "mkdir ram && mount -t tmpfs ram ram && disk ram/image local && umount -l ram"
    assert "in-memory" in result_after(script, flags, folder, tmp_path)["labels"]


@pytest.mark.parametrize("part", ["", "/bare"])
def test_a_bind_whose_disk_is_out_of_sight_says_what_it_shows(flags, folder, tmp_path, part):
    script = (
        f'disk "$0/image" nvme && mkdir nvme/bare && mount --bind nvme{part} local && umount nvme'
    )
    assert result_after(script, flags, folder, tmp_path)["details"].get("subtree", "") == part


@pytest.mark.parametrize("flaw", ["", "volatile", "hidden"])
def test_an_image_does_not_hide_the_overlay_under_it(flags, folder, tmp_path, flaw):
    options = "lowerdir=lower,upperdir=$1/up/upper,workdir=$1/up/work"
    options += ",volatile" * (flaw == "volatile")
    script = 'mkdir lower up over "$0/upper" "$0/work" && mount --bind "$0" up'
    script += f' && {{ mount -t overlay -o "{options}" overlay over || exit 77; }}'
    script += " && disk over/image local" + " && umount -l up" * (flaw == "hidden")
    assert ("in-memory" in result_after(script, flags, folder, tmp_path)["labels"]) == bool(flaw)


@pytest.mark.parametrize(("image", "in_memory"), [("$0/image", False), ("image", True)])
def test_a_partition_is_followed_to_its_drive(flags, folder, tmp_path, image, in_memory):
    script = f"""truncate -s 17M "{image}" && drive=$(losetup -fP --show "{image}") || exit 77
        addpart $drive 1 2048 32768 && name=${{drive#/dev/}} && printf %s $name >"$0/drive" &&
        mknod "$0/part" b $(tr : ' ' </sys/class/block/${{name}}p1/dev) &&
        mkfs.ext4 -qF "$0/part" && mount "$0/part" local; losetup -d $drive"""
    result = result_after(script, flags, folder, tmp_path)
    assert result["details"]["drives"] == (tmp_path / "drive").read_text()
    assert ("in-memory" in result["labels"]) == in_memory


@pytest.mark.parametrize(
    ("layout", "drives"),
    [
        ("sdb", "sdb"),
        ("md0/slaves/sdb md0/slaves/sdc", "sdb,sdc"),
        ("md0/slaves/sdb md0/slaves/zram0", "sdb,zram0"),
        ("dm-0/slaves/md0/slaves/sdb", "sdb"),
    ],
)
def test_so_is_a_whole_drive_or_a_volume(flags, folder, tmp_path, layout, drives):
    script = f"""disk "$0/image" local && mkdir -p block {layout} &&
        ln -s "$PWD/{layout.split("/")[0]}" block/$(mountpoint -d local) &&
        mount --bind block /sys/dev/block"""
    result = result_after(script, flags, folder, tmp_path)
    assert result["details"]["drives"] == drives
    assert ("in-memory" in result["labels"]) == ("zram" in drives)


@pytest.mark.parametrize("deleted", [False, True])
def test_a_deleted_image_may_have_been_anywhere(flags, folder, tmp_path, deleted):
    script = 'disk "$0/image" local' + ' && rm "$0/image"' * deleted
    result = result_after(script, flags, folder, tmp_path)
    assert "drives" not in result["details"]
    assert ("in-memory" in result["labels"]) == deleted
