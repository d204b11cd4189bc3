package testenv

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"testing"
)

// Link is a proxy on loopback in front of a test's server. It can be cut, and
// can lose the answer to a write.
type Link struct {
	// Address stands in for Server.
	Address, Server string

	dial  func() (net.Conn, error)
	write []byte

	mu sync.Mutex
	// up is cancelled while the link is cut.
	up  context.Context
	cut context.CancelFunc
	// losing counts down the writes until one loses its answer.
	losing        int
	refused, lost int
}

// StartLink leads to a server that speaks no TLS. Write is text that a client
// sends with a write, and at no other time.
func StartLink(t testing.TB, server, write string) *Link {
	t.Helper()
	l := &Link{Server: server, write: []byte(write), dial: func() (net.Conn, error) { return net.Dial("tcp", server) }}
	l.start(t, Listen(t, &l.Address))
	return l
}

// Link is StartLink for this server, whose certificate it shows too.
func (h *HTTPS) Link(t testing.TB, write string) *Link {
	t.Helper()
	trust := h.Client.Transport.(*http.Transport).TLSClientConfig
	l := &Link{Server: h.address, write: []byte(write), dial: func() (net.Conn, error) { return tls.Dial("tcp", h.address, trust) }}
	l.start(t, tls.NewListener(Listen(t, &l.Address), h.server.TLS))
	return l
}

func (l *Link) start(t testing.TB, listener net.Listener) {
	l.Mend()
	t.Cleanup(func() {
		listener.Close()
		l.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(client)
		}
	}()
}

// Cut ends every connection, and hangs up on new ones until Mend.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
}

// Mend undoes Cut.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.up, l.cut = context.WithCancel(context.Background())
}

// LoseAnswer lets the nth write from now reach the server, and ends its
// connection when the server answers. It does nothing while one is awaited.
func (l *Link) LoseAnswer(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.losing <= 0 {
		l.losing = n
	}
}

// Faults counts the connections that were refused, and the answers that were lost.
func (l *Link) Faults() (refused, lost int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refused, l.lost
}

func (l *Link) carry(client net.Conn) {
	defer client.Close()
	l.mu.Lock()
	up := l.up
	if up.Err() != nil {
		l.refused++
	}
	l.mu.Unlock()
	if up.Err() != nil {
		return
	}
	server, err := l.dial()
	if err != nil {
		return
	}
	defer context.AfterFunc(up, func() { server.Close() })()
	var doomed bool
	go l.copy(server, client, func(request []byte) bool {
		if bytes.Contains(request, l.write) {
			l.losing--
			doomed = doomed || l.losing == 0
		}
		return true
	})
	l.copy(client, server, func([]byte) bool {
		if doomed {
			l.lost++
		}
		return !doomed
	})
}

// copy passes bytes on for as long as pass, which holds the lock, agrees.
func (l *Link) copy(to, from net.Conn, pass func([]byte) bool) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if n > 0 {
			l.mu.Lock()
			passes := pass(buffer[:n])
			l.mu.Unlock()
			if !passes {
				return
			}
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}
