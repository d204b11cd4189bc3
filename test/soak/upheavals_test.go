package soak

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/operatortest"
)

// These happen once in a long run, since each takes a good part of a minute.

// freezeLeader stops a leader past its Lease while the churn goes on, and wakes
// it once another has written. The audit shows whether it wrote what it remembered.
func (s *soak) freezeLeader() {
	s.Log("a leader is frozen")
	elect := func() {
		s.operator = operatortest.Start(s.T, s.account, "--cluster", clusterName, "--removal-grace=5s", "--leader-elect")
		s.awaitWriteAfter(time.Now())
	}
	s.operator.Stop(syscall.SIGTERM)
	elect()
	frozen := s.operator
	check(s, frozen.Cmd.Process.Signal(syscall.SIGSTOP))
	// If it was frozen inside a transaction, its locks would only slow the test.
	s.sinks.database.Exec(s, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND state <> 'idle'")
	elect()
	check(s, frozen.Cmd.Process.Signal(syscall.SIGCONT))
	if code := frozen.Wait(); code == 0 {
		s.Error("the frozen leader ended as if all were well")
	}
}

func (s *soak) awaitWriteAfter(moment time.Time) {
	testenv.Eventually(s, "a write to PostgreSQL", func() error {
		if count := s.sinks.database.Query(s, "SELECT count(*) FROM items_history WHERE valid_from > $1", moment); count == "0" {
			return fmt.Errorf("there has been none since %s", moment)
		}
		return nil
	})
}

// renameTarget has another target take over the Deployments.
func (s *soak) renameTarget(churn *churn) {
	s.Log("a target is renamed")
	since := time.Now()
	s.cluster.Apply(s, strings.Replace(deployments.target(""), "metadata: {name: deployments}", "metadata: {name: renamed}", 1))
	s.cluster.Kubectl(s, "delete", "kctgt", deployments.plural)
	testenv.Eventually(s, "the old target's rows to end", func() error {
		if targets := s.sinks.database.Query(s, "SELECT DISTINCT target_name FROM items ORDER BY 1"); targets != "renamed\nwidgets" {
			return fmt.Errorf("the targets are %q", targets)
		}
		return nil
	})
	s.awaitFreshList(churn)
	s.requireNoneDeleted(since, churn.list(s.T))
}

// restoreEtcd takes the cluster back by some seconds of churn.
func (s *soak) restoreEtcd(churn *churn) {
	s.Log("etcd is restored from a copy")
	// A leader would end with its Lease if the restore is slow, and nothing here
	// would start it again. The operator that is tested must live through it.
	s.operator.Stop(syscall.SIGTERM)
	s.startOperator()
	s.awaitFreshList(churn)
	restore := s.cluster.BackUp(s)
	stopChurn := churn.start(s.T)
	time.Sleep(10 * time.Second)
	stopChurn()
	s.awaitFreshList(churn)
	since := time.Now()
	restore()
	s.awaitFreshList(churn)
	s.requireNoneDeleted(since, churn.list(s.T))
}

func (s *soak) requireNoneDeleted(since time.Time, living []row) {
	deleted := s.sinks.database.Query(s, "SELECT source_uid FROM items_history WHERE ended = 'deleted' AND valid_to > $1", since)
	for _, row := range living {
		if strings.Contains(deleted, row.UID) {
			s.Errorf("history says that the living %v was deleted", row)
		}
	}
}
