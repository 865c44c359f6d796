// Package guest prepares the QEMU guests in which real kubelets run. A guest reaches only other guests and the
// loopback ports that it is given, and is reached only through loopback. tools/guest builds what it boots from.
package guest

import (
	"archive/tar"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// FirstSharedDisk is the NVMe namespace of the first of Machine.Disks. The root disk and Machine.Files come before it.
const FirstSharedDisk = 3

// All but the first line is for speed. The emulator keeps the code that it has translated by address, so with random
// addresses each probe's programs would be translated afresh. Interrupts and signals are slow too.
const kernelOptions = "root=/dev/nvme0n1 rootwait rw init=/init console=ttyS0 quiet panic=-1 " +
	"norandmaps mitigations=off tsc=reliable transparent_hugepage=never init_on_alloc=0 audit=0 apparmor=0 " +
	"highres=off preempt=none GOGC=400 GODEBUG=asyncpreemptoff=1"

// Machine describes a guest. Its card eth0 leads to the ports below, and eth1 to the other guests.
type Machine struct {
	// Files are laid over the root disk at boot. They must include etc/inittab.
	Files fs.FS
	// Outward maps addresses in 10.0.2.0/24, which the guest dials, to the loopback ports that answer.
	Outward map[netip.AddrPort]int
	// Inward is a loopback port that leads to the same port of the guest.
	Inward int
	// Disks may be attached to several guests, if only one mounts each at a time.
	Disks  []string
	Switch *Switch
}

// Command returns the emulator's command, which writes the guest's console to its standard output.
func (m Machine) Command(t process.T) *exec.Cmd {
	t.Helper()
	outside := fmt.Sprintf("user,id=outside,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:%[1]d-:%[1]d", m.Inward)
	for address, port := range m.Outward {
		outside += fmt.Sprintf(",guestfwd=tcp:%s-cmd:./busybox nc 127.0.0.1 %d", address, port)
	}
	cable, address := m.Switch.plug(t)
	cmd := exec.Command(Part(t, "qemu-system-x86_64"),
		"-machine", "q35,accel="+accelerators(), "-m", "3G", "-smp", "1",
		"-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
		"-kernel", "kernel", "-append", kernelOptions,
		"-netdev", outside, "-device", "virtio-net-pci,netdev=outside,romfile=",
		"-netdev", "dgram,id=peers,local.type=fd,local.str=3", "-device", "virtio-net-pci,netdev=peers,romfile=,mac="+address.String(),
		"-device", "virtio-rng-pci", "-device", "nvme,serial=disks",
	)
	cmd.Dir, cmd.ExtraFiles = Part(t, "."), []*os.File{cable}

	drives := []string{"file=root.img,snapshot=on", "file=" + m.archive(t)}
	for _, disk := range m.Disks {
		drives = append(drives, "file.locking=off,file.filename="+disk)
	}
	for i, drive := range drives {
		cmd.Args = append(cmd.Args,
			"-drive", fmt.Sprintf("id=disk%d,if=none,format=raw,cache=unsafe,%s", i, drive),
			"-device", fmt.Sprintf("nvme-ns,drive=disk%d,nsid=%d", i, i+1))
	}
	return cmd
}

// accelerators puts KVM first only if the processor backs it. Some machines have a /dev/kvm that is done in
// software, and an ordinary kernel hangs on it.
func accelerators() string {
	if processor, _ := os.ReadFile("/proc/cpuinfo"); regexp.MustCompile(`\b(vmx|svm)\b`).Match(processor) {
		return "kvm:tcg"
	}
	return "tcg"
}

func (m Machine) archive(t process.T) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "files.tar"))
	require.NoError(t, err)
	writer := tar.NewWriter(file)
	require.NoError(t, writer.AddFS(m.Files))
	require.NoError(t, writer.Close())
	require.NoError(t, file.Close())
	return file.Name()
}

// NewDisk returns the path of an empty ext4 disk of 1 GiB, which takes up only what is written to it.
func NewDisk(t process.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "disk.img")
	output, err := exec.Command(Part(t, "mke2fs"), "-q", "-t", "ext4", "-E", "lazy_itable_init=0", path, "1G").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// Part returns the path of something that tools/guest has built.
func Part(t process.T, name string) string {
	t.Helper()
	require.FileExists(t, process.InRepository(".tools", "guest", "complete"), "`make e2e-real` builds the real hosts")
	return process.InRepository(".tools", "guest", name)
}
