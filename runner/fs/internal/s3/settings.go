package s3

import (
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"gomr/conf"
	"gomr/internal/unsupported"
)

const keyPrefix = "fs.s3a."

var (
	endpointKey = conf.StringKey(keyPrefix+"endpoint", "",
		"The S3 server. fs.s3a.bucket.BUCKET.endpoint sets it for one bucket, and so on for each key.").
		WhenUnset("AWS")
	regionKey = conf.StringKey(keyPrefix+"endpoint.region", "", "Its region.").WhenUnset("the bucket's")
	tlsKey    = conf.BoolKey(keyPrefix+"connection.ssl.enabled", true,
		"Whether an endpoint without a scheme is reached over TLS.").If(never)
	pathStyleKey = conf.BoolKey(keyPrefix+"path.style.access", false,
		"Whether the bucket goes into the URL's path, and not its host.").If(never)

	accessKey = conf.StringKey(keyPrefix+"access.key", "", "The access key's id.").
			WhenUnset("the SDK's usual credentials")
	secretKey    = conf.StringKey(keyPrefix+"secret.key", "", "Its secret.")
	sessionKey   = conf.StringKey(keyPrefix+"session.token", "", "The token of temporary credentials.")
	providersKey = conf.ListKey(keyPrefix+"aws.credentials.provider",
		"AnonymousAWSCredentialsProvider alone reads a public bucket without credentials.")

	encryptionKey = conf.StringKey(keyPrefix+"encryption.algorithm", "",
		"How the server encrypts new objects.").Accepts("AES256, SSE-KMS, DSSE-KMS or SSE-C")
	cipherKeyKey = conf.StringKey(keyPrefix+"encryption.key", "", "The KMS key's id, or for SSE-C the key in base64.")
	aclKey       = conf.StringKey(keyPrefix+"acl.default", "",
		"The canned ACL of new objects, such as BucketOwnerFullControl.")

	blockSizeKey = conf.SizeKey(keyPrefix+"block.size", 32<<20,
		"The size of the blocks by which objects are split.").AtLeast(1).If(never)
	triesKey = conf.IntKey(keyPrefix+"retry.throttle.limit", 20,
		"The retries of a request that is throttled, fails on the server or is cut off.").AtLeast(0).If(never)
	timeoutKey = conf.ParsedKey(keyPrefix+"connection.timeout", "200s",
		"How long the server may be silent, in milliseconds or with a unit.", parseTimeout).If(never)
)

// never is for keys that only a job on S3 reads.
func never(*conf.Conf) bool { return false }

func parseTimeout(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if strings.Trim(text, "0123456789") == "" {
		text += "ms"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("use a time such as 200s")
	}
	return cmp.Or(d, 200*time.Second), nil
}

// settings are read for each bucket, since it may have keys of its own.
type settings struct {
	endpoint, region string
	pathStyle        bool
	credentials      aws.Credentials // may be empty
	anonymous        bool

	encryption  types.ServerSideEncryption
	kmsKey      *string
	customerKey customerKey
	acl         types.ObjectCannedACL

	blockSize int64
	retries   int
	timeout   time.Duration
}

// A customerKey is the fields of SSE-C, which every request for an object's content has. All are nil without it.
type customerKey struct{ algorithm, key, digest *string }

// forBucket returns the key that counts for a bucket: its own, or the general one, each under any older name too.
func forBucket[T any](c *conf.Conf, bucket string, key *conf.Key[T], older ...string) *conf.Key[T] {
	names := append([]string{strings.TrimPrefix(key.Name, keyPrefix)}, older...)
	for _, prefix := range []string{keyPrefix + "bucket." + bucket + ".", keyPrefix} {
		for _, name := range names {
			if _, set := c.Store().Winner(prefix + name); set {
				return key.At(prefix + name)
			}
		}
	}
	return key
}

func readSettings(c *conf.Conf, bucket string) (settings, error) {
	r := c.Reader()
	text := func(key *conf.Key[string], older ...string) string {
		return strings.TrimSpace(forBucket(c, bucket, key, older...).Read(r))
	}
	s := settings{
		endpoint: text(endpointKey), region: text(regionKey), pathStyle: forBucket(c, bucket, pathStyleKey).Read(r),
		credentials: aws.Credentials{
			AccessKeyID: text(accessKey), SecretAccessKey: text(secretKey), SessionToken: text(sessionKey),
		},
		blockSize: forBucket(c, bucket, blockSizeKey).Read(r), retries: forBucket(c, bucket, triesKey).Read(r),
		timeout: forBucket(c, bucket, timeoutKey).Read(r), acl: cannedACL(text(aclKey)),
	}
	if s.endpoint != "" && !strings.Contains(s.endpoint, "://") {
		scheme := "https://"
		if !forBucket(c, bucket, tlsKey).Read(r) {
			scheme = "http://"
		}
		s.endpoint = scheme + s.endpoint
	}
	if (s.credentials.AccessKeyID == "") != (s.credentials.SecretAccessKey == "") {
		return s, conf.Errorf("S3 needs both %s and %s, or neither", accessKey, secretKey)
	}
	const oldEncryptionName, oldKeyName = "server-side-encryption-algorithm", "server-side-encryption.key"
	if err := s.setEncryption(text(encryptionKey, oldEncryptionName), text(cipherKeyKey, oldKeyName)); err != nil {
		return s, c.Store().Refuse(forBucket(c, bucket, encryptionKey, oldEncryptionName).Name, err)
	}
	providers := forBucket(c, bucket, providersKey)
	if err := s.setProviders(providers.Read(r)); err != nil {
		return s, c.Store().Refuse(providers.Name, err)
	}
	const vaultKey = "hadoop.security.credential.provider.path"
	hasKeys := s.credentials.HasKeys() || os.Getenv("AWS_ACCESS_KEY_ID") != ""
	if _, hasVault := c.Store().Winner(vaultKey); hasVault && !hasKeys && !s.anonymous {
		return s, c.Store().Refuse(vaultKey, unsupported.Errorf(
			"gomr cannot read S3's keys from there; set %s and %s, or AWS_ACCESS_KEY_ID", accessKey, secretKey))
	}
	return s, r.Err()
}

// cannedACL takes Hadoop's BucketOwnerFullControl for S3's bucket-owner-full-control.
func cannedACL(name string) types.ObjectCannedACL {
	for _, known := range types.ObjectCannedACL("").Values() {
		if strings.EqualFold(strings.ReplaceAll(string(known), "-", ""), name) {
			return known
		}
	}
	return types.ObjectCannedACL(name)
}

func (s *settings) setEncryption(algorithm, key string) error {
	switch strings.ToUpper(algorithm) {
	case "":
	case "AES256", "SSE-S3":
		s.encryption = types.ServerSideEncryptionAes256
	case "SSE-KMS":
		s.encryption, s.kmsKey = types.ServerSideEncryptionAwsKms, optional(key)
	case "DSSE-KMS":
		s.encryption, s.kmsKey = types.ServerSideEncryptionAwsKmsDsse, optional(key)
	case "SSE-C":
		raw, err := base64.StdEncoding.DecodeString(key)
		if err != nil || len(raw) != 32 {
			return errors.New("it needs 32 bytes in base64 as " + cipherKeyKey.Name)
		}
		sum := md5.Sum(raw)
		digest := base64.StdEncoding.EncodeToString(sum[:])
		s.customerKey = customerKey{aws.String("AES256"), &key, &digest}
	default:
		return unsupported.Errorf("gomr leaves encryption to the server: use %s", encryptionKey.Describe().Range)
	}
	return nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// setProviders refuses a class that would make Hadoop another user than the keys and the SDK make gomr.
func (s *settings) setProviders(classes []string) error {
	for _, class := range classes {
		isStandard := strings.HasPrefix(class, "org.apache.hadoop.") || strings.Contains(class, "amazon")
		switch name := class[strings.LastIndexByte(class, '.')+1:]; {
		case strings.HasPrefix(name, "Anonymous"):
			s.anonymous = len(classes) == 1
		case strings.HasPrefix(name, "AssumedRole"), !isStandard:
			return unsupported.Errorf("gomr runs no Java classes; give it keys, or a role through AWS_PROFILE")
		}
	}
	return nil
}
