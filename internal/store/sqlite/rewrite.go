package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/versioning"
)

// Rewrite leaves no trace of what it replaces: not in a base, which holds parts
// of rows, nor in a free page or the log.
func (d *database) Rewrite(ctx context.Context, edit backend.Edit) error {
	return d.change(ctx, func(shared *connection, conn *sql.Conn) error {
		edited := false
		err := transact(ctx, conn, false, func(tx *sql.Tx) (err error) {
			r := &rewriter{tx: tx, edit: edit, terms: newTermWriter(tx), bases: bases{tx: tx, packer: &shared.packer}}
			edited, err = r.run(ctx)
			return err
		})
		if err != nil || !edited {
			return err
		}
		if _, err := conn.ExecContext(ctx, "VACUUM"); err != nil {
			return err
		}
		var blocked, pages, moved int
		err = conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pages, &moved)
		if err == nil && blocked != 0 {
			return errors.New("the rows were rewritten, but a long query keeps their earlier bytes in the file until every process has closed it")
		}
		return err
	})
}

type rewriter struct {
	tx    *sql.Tx
	edit  backend.Edit
	terms termWriter
	bases bases
}

// storedVersion is any version, as a rewrite needs it.
type storedVersion struct {
	inventory.Row
	id            int64
	cluster       string
	ended         bool
	fieldManagers []byte
}

func (r *rewriter) run(ctx context.Context) (edited bool, err error) {
	err = r.eachVersion(ctx, "TRUE", func(v *storedVersion) error {
		row, err := r.edit(v.cluster, &v.Row)
		if err != nil || row == nil {
			return err
		}
		edited = true
		r.terms.remove(v.ended, versioning.Index(v.cluster, &v.Row).Terms, v.id)
		r.terms.add(v.ended, versioning.Index(v.cluster, row).Terms, v.id)
		_, err = r.tx.ExecContext(ctx, `UPDATE row_versions SET attributes = ?, errors = ?, field_managers = ?, base = NULL, packed = NULL WHERE id = ?`,
			row.Attributes.String(), orNull(string(row.Errors)), orNull(string(v.fieldManagers)), v.id)
		return err
	})
	if err != nil || !edited {
		return false, err
	}
	// A running collector then loads the rows again before it writes.
	if _, err := r.tx.ExecContext(ctx, `UPDATE inventories SET revision = revision + 1; UPDATE bases SET target = NULL`); err != nil {
		return false, err
	}
	var edits queue
	return true, cmp.Or(r.terms.flush(ctx, &edits), edits.wait(ctx), r.repack(ctx), dropUnusedBases(ctx, r.tx))
}

// repack packs every large row anew, against bases that are made of clean rows.
func (r *rewriter) repack(ctx context.Context) error {
	return r.eachVersion(ctx, "(v.base IS NOT NULL OR length(v.attributes) >= ?2)", func(v *storedVersion) error {
		content := bytes.Join([][]byte{v.Attributes.Bytes(), v.fieldManagers}, newline)
		against, err := r.bases.ofTarget(ctx, v.Target.String(), func() []byte { return content })
		if err != nil {
			return err
		}
		packed, err := r.bases.packer.pack(against, content)
		if err != nil {
			return err
		}
		_, err = r.tx.ExecContext(ctx, `UPDATE row_versions SET attributes = '', field_managers = NULL, base = ?, packed = ? WHERE id = ?`, against.id, packed, v.id)
		return err
	})
}

// eachVersion reads a few versions at a time, so that visit may write.
func (r *rewriter) eachVersion(ctx context.Context, condition string, visit func(*storedVersion) error) error {
	for after := int64(0); ; {
		var chunk []*storedVersion
		err := each(ctx, r.tx, `SELECT v.id, cluster, valid_to IS NOT NULL, target_namespace, target_name, resource_namespace, resource_name,
				source_uid, api_group, api_version, kind, errors, `+contentColumn+`
			FROM row_versions v`+withSource+withBases+`WHERE v.id > ?1 AND `+condition+` ORDER BY v.id LIMIT ?3`,
			[]any{after, packFrom, backend.Chunk}, func(scan backend.Scanner) error {
				v := new(storedVersion)
				var content []byte
				err := scan(&v.id, &v.cluster, &v.ended, &v.Target.Namespace, &v.Target.Name, &v.Namespace, &v.Name,
					&v.UID, &v.Group, &v.Version, &v.Kind, &v.Errors, &content)
				attributes, fieldManagers, _ := bytes.Cut(content, newline)
				v.Attributes, v.fieldManagers = inventory.Plain(attributes), fieldManagers
				chunk = append(chunk, v)
				return err
			})
		if err != nil || len(chunk) == 0 {
			return err
		}
		for _, v := range chunk {
			if err := visit(v); err != nil {
				return err
			}
			after = v.id
		}
	}
}
