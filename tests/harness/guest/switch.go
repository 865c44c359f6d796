package guest

import (
	"bytes"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Switch carries Ethernet frames between guests. Its cables are socket pairs, so nothing else can join.
type Switch struct {
	mutex sync.Mutex
	ports []port
}

type port struct {
	address net.HardwareAddr
	cable   net.Conn
}

// plug returns the guest's end of a new cable, and the address that its card must have.
func (s *Switch) plug(t process.T) (*os.File, net.HardwareAddr) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	ours, theirs := os.NewFile(uintptr(pair[0]), "switch"), os.NewFile(uintptr(pair[1]), "guest")
	defer ours.Close()
	cable, err := net.FileConn(ours)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = cable.Close(), theirs.Close() })

	s.mutex.Lock()
	defer s.mutex.Unlock()
	added := port{address: net.HardwareAddr{0x52, 0x54, 0, 0, 1, byte(len(s.ports))}, cable: cable}
	s.ports = append(s.ports, added)
	go s.forwardFrom(cable)
	return theirs, added.address
}

func (s *Switch) forwardFrom(source net.Conn) {
	frame := make([]byte, 1<<16)
	for {
		size, err := source.Read(frame)
		if err != nil {
			return
		}
		s.mutex.Lock()
		ports := s.ports
		s.mutex.Unlock()
		toAll := frame[0]&1 == 1
		for _, to := range ports {
			if to.cable != source && (toAll || bytes.HasPrefix(frame, to.address)) {
				// A guest that is not reading loses frames, as on a real switch, and holds up no other.
				_ = to.cable.SetWriteDeadline(time.Now().Add(50 * time.Millisecond))
				_, _ = to.cable.Write(frame[:size])
			}
		}
	}
}
