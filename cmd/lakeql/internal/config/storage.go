package config

import "github.com/lakeqlgo/lakeql-go/storage"

func storageKeys(c *storage.Config) keys {
	return keys{
		"client":            (*string)(&c.Client),
		"endpoint":          &c.Endpoint,
		"region":            &c.Region,
		"access_key_id":     &c.AccessKeyID,
		"secret_access_key": &c.SecretAccessKey,
		"session_token":     &c.SessionToken,
		"timeout":           &c.Timeout,
		"addressing":        (*string)(&c.Addressing),
		"encryption":        &c.Encryption,
		"kms_key_id":        &c.KMSKeyID,
		"requester_pays":    &c.RequesterPays,
		"azure": keys{
			"connection_string": &c.Azure.ConnectionString,
			"account_key":       &c.Azure.AccountKey,
			"sas_token":         &c.Azure.SASToken,
			"endpoint":          &c.Azure.Endpoint,
		},
		"sftp": keys{
			"key_file":    &c.SFTP.KeyFile,
			"passphrase":  &c.SFTP.Passphrase,
			"known_hosts": &c.SFTP.KnownHosts,
		},
	}
}
