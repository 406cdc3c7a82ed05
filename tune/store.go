package tune

import (
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	_ "modernc.org/sqlite" // the driver, which needs no C compiler

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
)

const storeFormat = 1

// The columns identity, params, point and outcome hold JSON. Keep the names of Outcome's fields.
const schema = `
CREATE TABLE IF NOT EXISTS study (format INTEGER NOT NULL, id TEXT NOT NULL, identity TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS trials (number INTEGER PRIMARY KEY, state TEXT NOT NULL, value REAL,
	params TEXT NOT NULL, point TEXT NOT NULL, outcome TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS fresh (trial INTEGER NOT NULL, seed INTEGER NOT NULL, outcome TEXT NOT NULL,
	PRIMARY KEY (trial, seed));
CREATE TABLE IF NOT EXISTS build (name TEXT NOT NULL);`

// A store is a study's file. Each write is one transaction, and the study reads it only when it opens.
type store struct {
	db    *sql.DB
	path  string
	id    string // tells this study's jobs from those of any other
	build string // that began it, or empty if it does not say
}

func openDatabase(path string) (*sql.DB, error) {
	return sql.Open("sqlite", "file:"+url.PathEscape(filepath.ToSlash(path))+"?_pragma=busy_timeout(10000)")
}

func storedID(path string) (id string, err error) {
	db, err := openDatabase(path)
	if err != nil {
		return "", err
	}
	defer db.Close()
	if err := db.QueryRow("SELECT id FROM study").Scan(&id); err != nil {
		return "", input.Errorf("reading %s: %w", path, err)
	}
	return id, nil
}

// openStore makes the file, or checks that it is the study of that plan.
func openStore(path string, plan Plan) (*store, error) {
	db, err := openDatabase(path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &store{db: db, path: path}
	if err := s.adopt(plan); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return s, nil
}

func (s *store) adopt(plan Plan) error {
	identity := plan.identity()
	if _, err := s.db.Exec("BEGIN;" + schema + "COMMIT;"); err != nil {
		return err
	}
	var format int
	var stored map[string]string
	err := s.db.QueryRow("SELECT format, id, identity FROM study").Scan(&format, &s.id, jsonColumn{&stored})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		s.id = rand.Text()
		_, err = s.db.Exec("INSERT INTO study VALUES (?, ?, ?)", storeFormat, s.id, jsonColumn{identity})
		return err
	case err != nil:
		return err
	case format != storeFormat:
		return input.Errorf("format %d is not one that this release reads", format)
	}
	had, err := plan.unstated()
	if err != nil {
		return err
	}
	maps.Copy(had, stored)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(had)), maps.Keys(identity))
	slices.Sort(keys)
	for _, key := range keys {
		if had[key] != identity[key] {
			return output.Study.Occupied(filepath.Dir(s.path),
				input.Errorf("this study has %q for %s, not %q", had[key], key, identity[key]))
		}
	}
	return s.db.QueryRow("SELECT coalesce(max(name), '') FROM build").Scan(&s.build)
}

// restart empties the study for another build.
func (s *store) restart(build string) error {
	s.build = build
	return s.write(`BEGIN; DELETE FROM trials; DELETE FROM fresh; DELETE FROM build;
		INSERT INTO build VALUES (?); COMMIT;`, build)
}

func (s *store) load(dimensions int) ([]*Trial, error) {
	var trials []*Trial
	const all = "SELECT number, state, params, point, outcome FROM trials ORDER BY number"
	err := s.each(all, func(row *sql.Rows) error {
		t := &Trial{Fresh: map[int]Outcome{}}
		trials = append(trials, t)
		err := row.Scan(&t.Number, &t.State, jsonColumn{&t.Params}, jsonColumn{&t.point}, jsonColumn{&t.Outcome})
		misplaced := t.Number != len(trials) || t.point != nil && len(t.point) != dimensions
		if err == nil && (misplaced || t.State == Pruned && len(t.Rungs) == 0) {
			err = fmt.Errorf("trial %d is missing or damaged", len(trials))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	const fresh = "SELECT trial, seed, fresh.outcome FROM fresh JOIN trials ON trial = number"
	return trials, s.each(fresh, func(row *sql.Rows) error {
		var number, seed int
		var outcome Outcome
		if err := row.Scan(&number, &seed, jsonColumn{&outcome}); err != nil {
			return err
		}
		trials[number-1].Fresh[seed] = outcome
		return nil
	})
}

func (s *store) each(query string, scan func(*sql.Rows) error) error {
	rows, err := s.db.Query(query)
	if err == nil {
		for err == nil && rows.Next() {
			err = scan(rows)
		}
		err = errors.Join(err, rows.Err(), rows.Close())
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", s.path, err)
	}
	return nil
}

func (s *store) saveTrial(t *Trial) error {
	value := sql.NullFloat64{Float64: t.Value(), Valid: t.State == Complete}
	return s.write("REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?)",
		t.Number, t.State, value, jsonColumn{t.Params}, jsonColumn{t.point}, jsonColumn{t.Outcome})
}

func (s *store) saveFresh(t *Trial, seed int) error {
	return s.write("REPLACE INTO fresh VALUES (?, ?, ?)", t.Number, seed, jsonColumn{t.Fresh[seed]})
}

func (s *store) write(statement string, args ...any) error {
	if _, err := s.db.Exec(statement, args...); err != nil {
		return fmt.Errorf("writing %s: %w", s.path, err)
	}
	return nil
}

// A jsonColumn stores a value as JSON, and scans into a pointer.
type jsonColumn struct{ value any }

func (c jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

func (c jsonColumn) Scan(text any) error {
	return json.Unmarshal(fmt.Appendf(nil, "%s", text), c.value)
}
