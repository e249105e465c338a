// Package mysqlurl reads the URL of a MySQL or MariaDB server.
package mysqlurl

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

const connectTimeout = 15 * time.Second

// options are spelled as the mysql client spells them.
var options = []string{"socket", "ssl-ca", "ssl-cert", "ssl-key", "ssl-mode"}

// Parse reads mysql://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS, where the scheme may also be mariadb.
// The database may be missing. The connection's text is UTF-8, the driver logs nothing, and Params is
// empty and not nil. No error quotes the URL.
func Parse(address string) (*mysql.Config, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "mysql" && u.Scheme != "mariadb" || u.Opaque != "" || u.Fragment != "" {
		return nil, invalid()
	}
	password, _ := u.User.Password()
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || errs.Misread(address, password) || u.Hostname() == "" && query.Get("socket") == "" {
		return nil, invalid()
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(query)), func(name string) bool { return !slices.Contains(options, name) }) {
		return nil, errs.Hint(errs.Config("the MySQL URL has an option that lakeql does not know"), "The options are %s.", strings.Join(options, ", "))
	}

	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = u.User.Username(), password, strings.TrimPrefix(u.Path, "/")
	config.Net, config.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	if socket := query.Get("socket"); socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.Timeout, config.Logger, config.Params = connectTimeout, &mysql.NopLogger{}, map[string]string{}
	if err := config.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin")); err != nil {
		return nil, err
	}
	if err := secure(config, u.Hostname(), query); err != nil {
		return nil, err
	}
	return config, nil
}

// Location names a server and its database, with no secret.
func Location(config *mysql.Config) string {
	if config.Net == "unix" {
		return "mysql:///" + config.DBName + "?socket=" + config.Addr
	}
	return "mysql://" + config.Addr + "/" + config.DBName
}

func invalid() error {
	return errs.Hint(errs.Config("the MySQL URL is not valid"),
		"Write mysql://USER@HOST:PORT/DATABASE. A password follows the user after a colon, with its special characters percent-encoded.")
}

// secure sets up TLS. As for the mysql client, naming a CA asks for the certificate to be checked.
func secure(config *mysql.Config, host string, query url.Values) error {
	mode := strings.ToUpper(query.Get("ssl-mode"))
	if mode == "" && query.Has("ssl-ca") {
		mode = "VERIFY_CA"
	}
	settings, err := certificates(query)
	if err != nil {
		return err
	}
	settings.ServerName = host
	switch mode {
	case "DISABLED":
		return nil
	case "", "PREFERRED":
		settings.InsecureSkipVerify, config.AllowFallbackToPlaintext = true, true
	case "REQUIRED":
		settings.InsecureSkipVerify = true
	case "VERIFY_CA":
		settings.InsecureSkipVerify = true
		settings.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, settings.RootCAs) }
	case "VERIFY_IDENTITY":
	default:
		return errs.Config("the MySQL URL's ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	config.TLS = settings
	return nil
}

func certificates(query url.Values) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if query.Has("ssl-ca") {
		settings.RootCAs = x509.NewCertPool()
		text, err := os.ReadFile(query.Get("ssl-ca"))
		if err != nil || !settings.RootCAs.AppendCertsFromPEM(text) {
			return nil, errs.Config("the MySQL URL's ssl-ca must name a readable file of PEM certificates")
		}
	}
	if query.Has("ssl-cert") || query.Has("ssl-key") {
		own, err := tls.LoadX509KeyPair(query.Get("ssl-cert"), query.Get("ssl-key"))
		if err != nil {
			return nil, errs.Config("the MySQL URL's ssl-cert and ssl-key must name readable PEM files of a certificate and its key")
		}
		settings.Certificates = []tls.Certificate{own}
	}
	return settings, nil
}

// verifyChain checks who signed a certificate, and not whose it is.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	between := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		between.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: between})
	return err
}
