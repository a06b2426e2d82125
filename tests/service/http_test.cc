#include "weir/service/net/http.h"

#include <gmock/gmock.h>

#include <array>
#include <stdexcept>

#include "weir/service/metrics.h"

namespace weir::service {
namespace {

std::string http_response_to(std::optional<std::string_view> header) {
  return respond_to_http(header, {{"/healthz",
                                   [] {
                                     return HttpResponse{"down\n", 503};
                                   }},
                                  {"/metrics", [] { return HttpResponse{"up 1\n"}; }}});
}

TEST(Http, ServesAPathWithItsStatusAndLength) {
  EXPECT_EQ(http_response_to("GET /metrics?name=up HTTP/1.1\r\nHost: a\r\n\r\n"),
            "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
            "Connection: close\r\nContent-Length: 5\r\n\r\nup 1\n");
  EXPECT_THAT(http_response_to("GET /healthz HTTP/1.0\r\n\r\n"),
              testing::AllOf(testing::StartsWith("HTTP/1.1 503"), testing::EndsWith("down\n")));
}

TEST(Http, TakesAHeaderOfUpTo16KiB) {
  const std::string start = "GET /metrics HTTP/1.1\r\nCookie: ";
  const std::string padding(kLongestHttpHeader - start.size() - 4, 'x');
  EXPECT_THAT(http_response_to(start + padding + "\r\n\r\n"), testing::StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(http_response_to(std::nullopt), testing::StartsWith("HTTP/1.1 431"));
}

TEST(Http, SaysWhatItServesAndRefusesWhatIsNotHttp) {
  for (const char* header : {"GET / HTTP/1.1\r\n\r\n", "GET /metrics/x HTTP/1.1\r\n\r\n",
                             "POST /metrics HTTP/1.1\r\nContent-Length: 3\r\n\r\n"}) {
    EXPECT_THAT(http_response_to(header), testing::AllOf(testing::StartsWith("HTTP/1.1 404"),
                                                         testing::EndsWith("/healthz /metrics\n")));
  }
  for (const char* header :
       {"\r\n\r\n", "{\"method\": \"status\"}\r\n\r\n", "GET /metrics HTTP/1.1\r\nHost\r\n\r\n"})
    EXPECT_THAT(http_response_to(header), testing::StartsWith("HTTP/1.1 400")) << header;
}

constexpr auto kSampleRows =
    std::to_array<Metric>({{"share", "dev", "A share."}, {"bytes_total", "dev class", "Bytes."}});
constexpr MetricTable kSampleMetrics{"weir", kSampleRows};

TEST(Scrape, RefusesLabelsThatItsTableDoesNotList) {
  Scrape scrape(kSampleMetrics);
  scrape.family(kSampleMetrics["share"]);
  EXPECT_THROW(scrape.sample(1), std::logic_error);
  EXPECT_THROW(scrape.sample(1, {"eth0", "bulk"}), std::logic_error);
}

TEST(Scrape, KeepsLabelsInOrderAndUsersTextAsTextAndCountsWhole) {
  Scrape scrape(kSampleMetrics);
  scrape.family(kSampleMetrics["bytes_total"]);
  scrape.sample(123'456'789'012'345, {"eth0", "a\"\\\nb"});
  scrape.family(kSampleMetrics["share"]);
  scrape.sample(0.2, {""});
  EXPECT_EQ(scrape.text(), R"(# HELP weir_bytes_total Bytes.
# TYPE weir_bytes_total counter
weir_bytes_total{dev="eth0",class="a\"\\\nb"} 123456789012345
# HELP weir_share A share.
# TYPE weir_share gauge
weir_share 0.2
)");
}

}  // namespace
}  // namespace weir::service
