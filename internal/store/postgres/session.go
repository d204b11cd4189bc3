package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// linger spares a burst of changes a new connection for each batch.
const linger = 2 * time.Second

// session connects when there is work. A fleet has more clusters than a server
// has connections, so one is kept only for a moment after a write, and only if
// it was among the first half of those that the server allows.
type session struct {
	connector

	mu    sync.Mutex // guards conn against the timer
	conn  *pgx.Conn
	timer *time.Timer
	// roomy is set if conn is among that first half.
	roomy bool
}

// use runs work on a connection. More says that other work may soon follow.
func (s *session) use(ctx context.Context, more bool, work func(*pgx.Conn) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil && (!s.timer.Stop() || s.conn.Ping(ctx) != nil) {
		s.hangUp()
	}
	err := s.connect(ctx)
	if err == nil {
		err = work(s.conn)
	}
	if err != nil || !more || !s.roomy {
		s.hangUp()
		return explain(err)
	}
	kept := s.conn
	s.timer = time.AfterFunc(linger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.conn == kept {
			s.hangUp()
		}
	})
	return nil
}

func (s *session) connect(ctx context.Context) (err error) {
	if s.conn != nil {
		return nil
	}
	err = whileFull(ctx, func() error {
		s.conn, err = pgx.ConnectConfig(ctx, s.config)
		return err
	})
	if err != nil {
		return err
	}
	// This function is far cheaper in a new session than the view built on it.
	return s.conn.QueryRow(ctx, `SELECT 2 * (SELECT count(usesysid) FROM pg_stat_get_activity(NULL) WHERE datid IS NOT NULL) <= least(
		current_setting('max_connections')::integer,
		(SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user),
		(SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()))`, pgx.QueryExecModeExec).Scan(&s.roomy)
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hangUp()
}

func (s *session) hangUp() {
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.conn.Close(ctx) // All that matters was committed or rolled back.
		s.conn = nil
	}
}
