package testenv

import (
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// Restartable is a server that a test can stop, and start again with its data
// at the same address.
type Restartable interface {
	Stop()
	Restart(testing.TB)
}

// Daemon is a Restartable that is a program of its own.
type Daemon struct {
	ready   string
	command []string
	process *Process
}

// StartDaemon runs a command, and waits until its output holds ready.
func StartDaemon(t testing.TB, ready string, command ...string) *Daemon {
	t.Helper()
	daemon := &Daemon{ready: ready, command: command}
	t.Cleanup(func() { daemon.end(syscall.SIGKILL) })
	daemon.Restart(t)
	return daemon
}

// Stop shuts the server down. Its data stays for Restart.
func (d *Daemon) Stop() { d.end(syscall.SIGTERM) }

func (d *Daemon) end(signal syscall.Signal) {
	if d.process != nil {
		d.process.Stop(signal)
		d.process = nil
	}
}

// Restart starts the server on the same address, stopping it first if need be.
func (d *Daemon) Restart(t testing.TB) {
	t.Helper()
	d.Stop()
	d.process = Start(withoutCleanup{t}, exec.Command(d.command[0], d.command[1:]...))
	Eventually(t, d.command[0]+" to start", func() error {
		log := d.process.Stdout.String() + d.process.Stderr.String()
		select {
		case <-d.process.done:
			t.Fatalf("%s ended:\n%s", d.command[0], log)
		default:
		}
		if !strings.Contains(log, d.ready) {
			return errors.New(log)
		}
		return nil
	})
}

// withoutCleanup lets a process outlive the test that restarted it.
type withoutCleanup struct{ testing.TB }

func (withoutCleanup) Cleanup(func()) {}
