package child

import (
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A keeper keeps files open past the death of this process, for as long as another process has its queue. It sends
// their descriptors into a socket, where they count as open until they are received.
type keeper struct {
	queue *os.File // the receiving end

	mu       sync.Mutex
	sender   int
	kept     []int
	messages int // that wait in the queue
}

// filesPerMessage is under Linux's limit of 253.
const filesPerMessage = 250

func newKeeper() (*keeper, error) {
	syscall.ForkLock.RLock() // no child may inherit the sockets
	defer syscall.ForkLock.RUnlock()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return &keeper{sender: ends[0], queue: os.NewFile(uintptr(ends[1]), "kept files")}, nil
}

// keep adds a descriptor, which must stay open until it is released.
func (k *keeper) keep(fd int) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kept = append(k.kept, fd)
	return k.renew()
}

func (k *keeper) release(fd int) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kept = slices.DeleteFunc(k.kept, func(kept int) bool { return kept == fd })
	return k.renew()
}

// renew sends the descriptors as they are now, and only then takes the earlier ones out of the queue.
func (k *keeper) renew() error {
	earlier := k.messages
	for fds := range slices.Chunk(k.kept, filesPerMessage) {
		if err := unix.Sendmsg(k.sender, []byte{0}, unix.UnixRights(fds...), nil, 0); err != nil {
			return os.NewSyscallError("sendmsg", err)
		}
		k.messages++
	}
	for range earlier {
		// A plain read closes the descriptors that come with the message.
		if _, err := k.queue.Read(make([]byte, 1)); err != nil {
			return err
		}
		k.messages--
	}
	return nil
}
