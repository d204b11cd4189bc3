package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/store"
)

// storeFlags say which store to ask, and how to print the answer.
type storeFlags struct {
	address store.Address
	scope   store.Scope
	format  string
}

func (f *storeFlags) addAddress(cmd *cobra.Command) {
	addNonEmptyFlag(cmd, &f.address.Store, "store", "the store's path, or a postgres:// URL (default $KOLLECT_STORE, else kollect/inventory.db in your data directory)")
	addNonEmptyFlag(cmd, &f.address.Table, "table", "a Postgres sink's TABLE or SCHEMA.TABLE, if the database has several")
}

// add adds the flags that every question about clusters takes.
func (f *storeFlags) add(cmd *cobra.Command, moreFormats ...string) {
	f.addAddress(cmd)
	addRecordsFlag(cmd, &f.format, moreFormats...)
	cmd.Flags().StringArrayVar(&f.scope.Clusters, "cluster", nil, "only this cluster (repeatable)")
	f.completeClusters(cmd, "cluster")
}

func (f *storeFlags) addNamespaces(cmd *cobra.Command) {
	cmd.Flags().StringSliceVarP(&f.scope.Namespaces, "namespace", "n", nil, "only this namespace (repeatable)")
}

func (f *storeFlags) completeClusters(cmd *cobra.Command, flag string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		_ = f.ask(cmd, func(s *store.Snapshot) error { // with no store there is nothing to offer
			names = s.ClusterNames()
			return nil
		})
		return names, cobra.ShellCompDirectiveNoFileComp
	}))
}

// ask puts a question to the store as it is now.
func (f *storeFlags) ask(cmd *cobra.Command, question func(*store.Snapshot) error) error {
	return f.use(cmd, func(s *store.Store) error {
		snapshot, err := s.Snapshot(cmd.Context(), nil)
		if err != nil {
			return err
		}
		defer snapshot.Close()
		return question(snapshot)
	})
}

// use keeps the store open for some work.
func (f *storeFlags) use(cmd *cobra.Command, work func(*store.Store) error) error {
	s, err := store.Open(cmd.Context(), f.address)
	if err != nil {
		return explainStore(err)
	}
	defer s.Close()
	return explainStore(work(s))
}

// explainStore adds to an error of the store what to do about it here.
func explainStore(err error) error {
	_, missing := errors.AsType[*store.MissingError](err)
	_, where := errors.AsType[*store.WhereError](err)
	table, _ := errors.AsType[*store.TableError](err)
	statement, _ := errors.AsType[*store.SQLError](err)
	switch {
	case missing:
		return fmt.Errorf("%w: `kollect collect` makes one, and --store names another", err)
	case errors.Is(err, store.ErrEmpty):
		return fmt.Errorf("%w: run `kollect collect`", err)
	case errors.Is(err, store.ErrBadAddress):
		return fmt.Errorf("--store: %w", err)
	case errors.Is(err, store.ErrTableOfFile):
		return errors.New("--table goes with a postgres:// URL in --store")
	case errors.Is(err, store.ErrNoHistory):
		return fmt.Errorf("%w: set postgres.history: true in it", err)
	case errors.Is(err, store.ErrNoLastRun):
		return fmt.Errorf("%w: say since when, as in `kollect diff 24h`", err)
	case errors.Is(err, store.ErrTwoClusters):
		return errors.New("--clusters takes two different clusters, as in --clusters staging,prod")
	case errors.Is(err, store.ErrNoStatement):
		return fmt.Errorf("%w: try 'SELECT * FROM items'", err)
	case where:
		return fmt.Errorf("--where: %w", err)
	case table != nil && len(table.Known) == 0:
		return fmt.Errorf("%w: export to it with a KollectDatabaseSink of type postgres", err)
	case table != nil:
		return fmt.Errorf("--table: %w", err)
	case statement != nil && statement.UnknownTable:
		return fmt.Errorf("%w (the views are items, history, changes, coverage, images and relations)", err)
	}
	return err
}
