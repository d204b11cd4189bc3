package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/inventory/diff"
	"github.com/kollect/kollect/internal/notify"
	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/store"
	"github.com/kollect/kollect/internal/userpath"
)

type notifyOptions struct {
	storeFlags
	config, state string
	once, dryRun  bool
	since         time.Time
}

func newNotifyCommand() *cobra.Command {
	var o notifyOptions
	cmd := &cobra.Command{
		Use:   "notify --config FILE",
		Short: "Tell a webhook or Slack about the changes that the store records",
		Long: `Follow the store, or a fleet's Postgres, and send a message for each change that
a rule matches. A rule begins at its first run, and from then on misses nothing,
even while this command is not running.

With --once the exit code is 1 if a message could not be sent.`,
		Example: `  kollect notify --config rules.yaml --dry-run --since 7d
  kollect notify --config rules.yaml
  kollect collect && kollect notify --config rules.yaml --once`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	o.addAddress(cmd)
	cmd.Flags().StringVar(&o.config, "config", "", "the `FILE` of rules")
	cmd.Flags().StringVar(&o.state, "state", "", "the `DIRECTORY` of cursors (default kollect/notify in your data directory)")
	cmd.Flags().BoolVar(&o.once, "once", false, "send what is pending, and exit")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the changes that the rules would have sent, and send nothing")
	addTimeFlag(cmd, &o.since, "since", "with --dry-run, where to begin (default 24h)")
	addRecordsFlag(cmd, &o.format)
	cmd.MarkFlagsMutuallyExclusive("once", "dry-run")
	return cmd
}

func (o *notifyOptions) run(cmd *cobra.Command, _ []string) error {
	if err := refuseEmpty(cmd, "state"); err != nil {
		return err
	}
	if o.config == "" {
		return errors.New("name the file of rules with --config")
	}
	if o.dryRun {
		return o.preview(cmd)
	}
	if cmd.Flags().Changed("since") || cmd.Flags().Changed("output") {
		return errors.New("--since and -o go with --dry-run: a rule that sends begins at its first run, and replays no past")
	}
	config, err := o.loadRules(cmd, os.Getenv)
	if err != nil {
		return err
	}
	if o.state == "" {
		dir, err := userpath.DataDir()
		if err != nil {
			return fmt.Errorf("no place for the cursors (%w): name one with --state", err)
		}
		o.state = filepath.Join(dir, "notify")
	}
	s, err := store.Open(cmd.Context(), o.address)
	if err != nil {
		return explainStore(err)
	}
	defer s.Close()
	err = notify.Run(cmd.Context(), notify.Options{
		Store: s, Rules: config.Rules, StateDir: o.state, Once: o.once,
		Observer: notifyLog{out: stderr(cmd), once: o.once, rules: len(config.Rules)},
	})
	if errors.Is(err, notify.ErrPending) {
		return errFindings
	}
	return explainStore(err)
}

func (o *notifyOptions) loadRules(cmd *cobra.Command, getenv func(string) string) (*notify.Config, error) {
	config, err := notify.LoadConfig(o.config, getenv)
	if err != nil {
		return nil, reportProblems(cmd, err)
	}
	warn(cmd, config.Warnings...)
	return config, nil
}

// preview needs none of the destinations' secrets.
func (o *notifyOptions) preview(cmd *cobra.Command) error {
	config, err := o.loadRules(cmd, nil)
	if err != nil {
		return err
	}
	if o.since.IsZero() {
		o.since = time.Now().Add(-defaultPeriod)
	}
	return o.ask(cmd, func(snapshot *store.Snapshot) error {
		records := printer.NewRecords(stdout(cmd), o.format)
		if err := records.Columns("rule", "time", "cluster", "id", "change", "what"); err != nil {
			return err
		}
		log := notifyLog{out: stderr(cmd)}
		for _, rule := range config.Rules {
			warnOfRule := func(cause error) { log.Warn(rule.Name, cause) }
			err := notify.Preview(cmd.Context(), snapshot, rule, o.since, warnOfRule, func(match notify.Match) error {
				record := struct {
					Rule string `json:"rule"`
					notify.Record
				}{rule.Name, rule.Record(match)}
				version := match.Version()
				return records.Record(record, rule.Name, store.Rounded(match.Time), version.Cluster, version.ID(), string(match.Verb), describeMatch(match))
			})
			if err != nil {
				return err
			}
		}
		if err := records.Close(); err != nil {
			return err
		}
		stderr(cmd).Printf("%s would have been sent since %s\n", printer.Count(records.Count(), "change"), store.Rounded(o.since))
		return warnOfUnkeptHistory(cmd, snapshot, o.since)
	})
}

// warnOfUnkeptHistory keeps a short preview from passing for a quiet rule.
func warnOfUnkeptHistory(cmd *cobra.Command, snapshot *store.Snapshot, since time.Time) error {
	period, err := snapshot.Period(cmd.Context(), since, time.Time{}, store.Scope{})
	if errors.Is(err, store.ErrNoHistory) {
		warn(cmd, "this store keeps no history, so it has no changes to tell")
		return nil
	}
	if err != nil {
		return err
	}
	for _, group := range store.GroupGaps(period.Trust().Gaps) {
		if group.Cause == store.Pruned || group.Cause == store.NoHistory {
			warn(cmd, "changes may be missing: "+group.String())
		}
	}
	return nil
}

func describeMatch(match notify.Match) string {
	var parts []string
	if match.Verb == store.Changed {
		for _, edit := range diff.Edits(match.Differences()) {
			parts = append(parts, edit.String())
		}
	}
	if match.ConditionFailed != "" {
		parts = append(parts, "`when` failed: "+match.ConditionFailed)
	}
	return strings.Join(parts, "; ")
}

// notifyLog writes a line for each thing that a rule does.
type notifyLog struct {
	out   printer.Stream
	once  bool
	rules int
}

func (l notifyLog) Began(rule string) {
	l.out.Printf("%s: this is the rule's first run, so it tells of changes from now on\n", rule)
}

func (l notifyLog) Following() {
	if !l.once {
		l.out.Printf("following %s until interrupted\n", printer.Count(l.rules, "rule"))
	}
}

func (l notifyLog) Sent(rule, id string) { l.out.Printf("%s: sent %s\n", rule, id) }

func (l notifyLog) Warn(rule string, cause error) { l.out.Warnf("%s: %v", rule, cause) }

func (l notifyLog) Failed(rule string, cause error, retry time.Duration) {
	next := "the next run tries again"
	if retry > 0 {
		next = "trying again in " + max(retry.Round(time.Second), time.Second).String()
	}
	l.out.Errorf("%s: %v; nothing is lost, and %s", rule, explainStore(cause), next)
}
