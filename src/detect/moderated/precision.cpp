#include "detect/moderated/precision.hpp"

#include <Eigen/Cholesky>
#include <bit>

#include "core/vector_math.hpp"

namespace iloo::moderated {
namespace {

/// Columns are stored in panels of this width, so that a sample's entries in a panel are one SIMD vector.
constexpr std::size_t panel_width = component_count;

/// The prior variance of the intercept, which makes its prior effectively flat.
constexpr double intercept_variance = 1e6;

std::size_t round_up_to_panel(std::size_t columns) { return (columns + panel_width - 1) / panel_width * panel_width; }

std::size_t compute_panel_offset(std::size_t sample, std::size_t column, std::size_t sample_count) {
    return (column / panel_width * sample_count + sample) * panel_width + column % panel_width;
}

using Vector = float __attribute__((vector_size(sizeof(PerComponent)), aligned(alignof(float)), may_alias));

Vector* cast_to_vectors(std::span<PerComponent> values) { return reinterpret_cast<Vector*>(values.data()); }
const Vector* cast_to_vectors(const std::vector<PerComponent>& values) {
    return reinterpret_cast<const Vector*>(values.data());
}

/// Computes values = RᵀR values in place, where R is the packed lower triangular `cholesky_factor`.
ILOO_INLINE void multiply_by_covariance(const Vector* cholesky_factor, std::size_t size, Vector* values) {
    for (std::size_t row = size; row-- > 0;) {
        const Vector* entries = cholesky_factor + row * (row + 1) / 2;
        Vector sum{};
        for (std::size_t column = 0; column <= row; ++column) sum += entries[column] * values[column];
        values[row] = sum;
    }
    for (std::size_t row = 0; row < size; ++row) {
        const Vector* entries = cholesky_factor + row * (row + 1) / 2;
        const Vector value = values[row];
        for (std::size_t column = 0; column < row; ++column) values[column] += entries[column] * value;
        values[row] = entries[row] * value;
    }
}

/// Computes coefficients = Xᵀ weighted for the model's columns X. The result is the same in every component.
ILOO_INLINE void project_onto_columns(const ModeratedModel& model, const float* weighted, Vector* coefficients) {
    const std::size_t sample_count = model.fitted_samples.size();
    for (std::size_t first = 0; first < model.column_count; first += panel_width) {
        const auto* entries = reinterpret_cast<const Vector*>(&model.columns[first * sample_count]);
        Vector a{}, b{}, c{}, d{};  // Independent accumulators hide the latency of the additions.
        std::size_t j = 0;
        for (; j + 4 <= sample_count; j += 4) {
            a += entries[j] * weighted[j];
            b += entries[j + 1] * weighted[j + 1];
            c += entries[j + 2] * weighted[j + 2];
            d += entries[j + 3] * weighted[j + 3];
        }
        for (; j < sample_count; ++j) a += entries[j] * weighted[j];
        const Vector sums = (a + b) + (c + d);
        for (std::size_t i = 0; i < panel_width; ++i) coefficients[first + i] = sums[i] - Vector{};
    }
}

/// Computes coefficients -= Bᵀ effects, where B is `precision.block_columns`.
ILOO_INLINE void subtract_blocks(const Precision& precision, std::size_t columns, const Vector* effects,
                                 Vector* coefficients) {
    const std::size_t block_count = precision.shrinkage.size();
    for (std::size_t first = 0; first < columns && block_count > 0; first += panel_width) {
        const float* entries = &precision.block_columns[first * block_count];
        Vector* panel = coefficients + first;
        Vector a = panel[0], b = panel[1], c = panel[2], d = panel[3], e = panel[4], f = panel[5], g = panel[6],
               h = panel[7];
        for (std::size_t block = 0; block < block_count; ++block, entries += panel_width) {
            const Vector effect = effects[block];
            a -= effect * entries[0], b -= effect * entries[1], c -= effect * entries[2], d -= effect * entries[3];
            e -= effect * entries[4], f -= effect * entries[5], g -= effect * entries[6], h -= effect * entries[7];
        }
        panel[0] = a, panel[1] = b, panel[2] = c, panel[3] = d, panel[4] = e, panel[5] = f, panel[6] = g, panel[7] = h;
    }
}

/// Computes residuals -= X coefficients for the matrix X in `panels`, which is zero-padded after its last column.
ILOO_INLINE void subtract_columns(const float* panels, std::size_t row_count, std::size_t columns,
                                  const Vector* coefficients, Vector* residuals) {
    for (std::size_t first = 0; first < columns && row_count > 0; first += panel_width) {
        const float* entries = panels + first * row_count;
        const Vector* panel = coefficients + first;
        const Vector a = panel[0], b = panel[1], c = panel[2], d = panel[3], e = panel[4], f = panel[5], g = panel[6],
                     h = panel[7];
        const bool is_half_panel = columns - first <= panel_width / 2;
        for (std::size_t j = 0; j < row_count; ++j, entries += panel_width) {
            const Vector sum = (a * entries[0] + b * entries[1]) + (c * entries[2] + d * entries[3]);
            residuals[j] -=
                is_half_panel ? sum : sum + ((e * entries[4] + f * entries[5]) + (g * entries[6] + h * entries[7]));
        }
    }
}

/// Computes product = P y = W (y - X β - Z u) by the Woodbury identity, and returns yᵀP y. Here y is `values`, W the
/// weights, X the columns, Z the block indicators, H the shrinkage, B = ZᵀW X, and R the Cholesky factor:
///     coefficients β = RᵀR (XᵀW y - BᵀH ZᵀW y)
///     effects u = H (ZᵀW y - B β)
ILOO_VECTORIZED PerComponent apply_woodbury(const ModeratedModel& model, const Precision& precision,
                                            std::span<const float> values, float* weighted, Vector* effects,
                                            Vector* coefficients, Vector* product) {
    const std::size_t sample_count = values.size();
    const std::size_t columns = model.column_count;
    const std::size_t block_count = precision.shrinkage.size();
    const std::uint32_t* block_indices = model.has_blocks ? model.labelings.front().level_indices.data() : nullptr;
    const Vector* shrinkage = cast_to_vectors(precision.shrinkage);
    const float* weights = precision.weights.data();
    float* block_sums = weighted + sample_count;
    for (std::size_t j = 0; j < sample_count; ++j) weighted[j] = values[j] * weights[j];
    std::fill_n(block_sums, block_count, 0.0F);
    for (std::size_t j = 0; j < sample_count && block_indices != nullptr; ++j)
        block_sums[block_indices[j]] += weighted[j];

    project_onto_columns(model, weighted, coefficients);
    for (std::size_t block = 0; block < block_count; ++block) effects[block] = shrinkage[block] * block_sums[block];
    subtract_blocks(precision, columns, effects, coefficients);
    multiply_by_covariance(cast_to_vectors(precision.cholesky_factor), columns, coefficients);
    for (std::size_t block = 0; block < block_count; ++block) effects[block] = block_sums[block] - Vector{};
    subtract_columns(precision.block_columns.data(), block_count, columns, coefficients, effects);
    for (std::size_t block = 0; block < block_count; ++block) effects[block] *= shrinkage[block];

    for (std::size_t j = 0; j < sample_count; ++j)
        product[j] = values[j] - (block_indices != nullptr ? effects[block_indices[j]] : Vector{});
    subtract_columns(model.columns.data(), sample_count, columns, coefficients, product);
    Vector squares{};
    for (std::size_t j = 0; j < sample_count; ++j) squares += (product[j] *= weights[j]) * values[j];
    return std::bit_cast<PerComponent>(squares);
}

/// The weighted cross-products that all components share: gram = XᵀW X and block_sums = XᵀW Z.
struct WeightedColumns {
    WeightedColumns(const ModeratedModel& model, std::span<const float> sample_weights) {
        const auto sample_count = std::ssize(sample_weights);
        const auto column_count = static_cast<Eigen::Index>(model.column_count);
        weights = Eigen::Map<const Eigen::VectorXf>(sample_weights.data(), sample_count).cast<double>();
        columns = Eigen::MatrixXd::NullaryExpr(column_count, sample_count, [&](Eigen::Index column, Eigen::Index j) {
            return double{model.columns[compute_panel_offset(j, column, sample_weights.size())]};
        });
        gram = columns * weights.asDiagonal() * columns.transpose();
        const auto block_count = model.has_blocks ? std::ssize(model.labelings.front().sizes) : 0;
        block_weights.setZero(block_count);
        block_sums.setZero(column_count, block_count);
        for (Eigen::Index j = 0; j < sample_count && model.has_blocks; ++j) {
            const Eigen::Index block = model.labelings.front().level_indices[j];
            block_weights[block] += weights[j];
            block_sums.col(block) += weights[j] * columns.col(j);
        }
    }

    Eigen::VectorXd weights;
    Eigen::MatrixXd columns;  ///< Xᵀ.
    Eigen::MatrixXd gram;
    Eigen::VectorXd block_weights;
    Eigen::MatrixXd block_sums;
};

/// Fills one `lane` of `precision`. With D = diag(prior_deviations) and L Lᵀ = I + D (XᵀW X - BᵀH B) D, the factor is R
/// = L⁻¹D, and sample j has the leave-one-out variance 1 / (weight(j) (1 - leverage(j))).
void invert_component(const ModeratedModel& model, const WeightedColumns& sums, const Eigen::VectorXd& prior_deviations,
                      double block_variance, std::size_t lane, Precision& precision) {
    const Eigen::ArrayXd block_determinants = 1 + block_variance * sums.block_weights.array();
    const Eigen::VectorXd shrinkage = block_variance / block_determinants;
    Eigen::MatrixXd capacitance = sums.gram - sums.block_sums * shrinkage.asDiagonal() * sums.block_sums.transpose();
    capacitance = prior_deviations.asDiagonal() * capacitance * prior_deviations.asDiagonal();
    capacitance.diagonal().array() += 1;
    const Eigen::LLT<Eigen::MatrixXd> cholesky(capacitance);
    const Eigen::MatrixXd cholesky_factor = cholesky.matrixL().solve(Eigen::MatrixXd(prior_deviations.asDiagonal()));
    // The determinant of the diagonal term is the same in all components, so it is omitted.
    precision.log_determinant[lane] =
        static_cast<float>(block_determinants.log().sum() + 2 * cholesky.matrixLLT().diagonal().array().log().sum());
    for (Eigen::Index block = 0; block < shrinkage.size(); ++block)
        precision.shrinkage[block][lane] = static_cast<float>(shrinkage[block]);
    auto entry = precision.cholesky_factor.begin();
    for (Eigen::Index row = 0; row < cholesky_factor.rows(); ++row) {
        for (Eigen::Index column = 0; column <= row; ++column)
            (*entry++)[lane] = static_cast<float>(cholesky_factor(row, column));
    }

    Eigen::MatrixXd centered = sums.columns;
    Eigen::ArrayXd leverages = Eigen::ArrayXd::Zero(centered.cols());
    for (Eigen::Index j = 0; j < centered.cols() && model.has_blocks; ++j) {
        const Eigen::Index block = model.labelings.front().level_indices[j];
        centered.col(j) -= shrinkage[block] * sums.block_sums.col(block);
        leverages[j] = shrinkage[block];
    }
    centered = cholesky_factor.triangularView<Eigen::Lower>() * centered;
    leverages = (leverages + centered.colwise().squaredNorm().transpose().array()) * sums.weights.array();
    for (Eigen::Index j = 0; j < centered.cols(); ++j) {
        precision.variances[j][lane] = static_cast<float>(1 / (sums.weights[j] * std::max(1 - leverages[j], 1e-9)));
    }
}

}  // namespace

void set_columns(ModeratedModel& model, const DesignTerms& terms, std::span<const std::vector<float>> loadings) {
    const std::size_t sample_count = model.fitted_samples.size();
    model.factor_count = loadings.size();
    model.columns.assign(round_up_to_panel(1 + terms.columns.size() + loadings.size()) * sample_count, 0);
    model.column_count = 0;
    const auto append_column = [&](const std::vector<float>& values) {
        for (std::size_t j = 0; j < sample_count; ++j)
            model.columns[compute_panel_offset(j, model.column_count, sample_count)] = values[j];
        ++model.column_count;
    };
    append_column(std::vector<float>(sample_count, 1));
    for (const DesignColumn& column : terms.columns) append_column(column.values);
    for (const std::vector<float>& factor : loadings) append_column(factor);
}

Precision invert_covariances(const ModeratedModel& model, const DesignTerms& terms, std::span<const float> noise,
                             float factor_variance) {
    Precision precision;
    for (const float variance : noise) precision.weights.push_back(1 / variance);
    const WeightedColumns sums(model, precision.weights);
    precision.shrinkage.resize(sums.block_weights.size());
    precision.block_columns.resize(round_up_to_panel(model.column_count) * precision.shrinkage.size());
    for (Eigen::Index block = 0; block < sums.block_sums.cols(); ++block) {
        for (Eigen::Index column = 0; column < sums.block_sums.rows(); ++column)
            precision.block_columns[compute_panel_offset(block, column, precision.shrinkage.size())] =
                static_cast<float>(sums.block_sums(column, block));
    }
    precision.cholesky_factor.resize(model.column_count * (model.column_count + 1) / 2);
    precision.variances.resize(noise.size());
    for (std::size_t lane = 0; lane < component_count; ++lane) {
        const Component& component = model.components[lane];
        Eigen::VectorXd variances = Eigen::VectorXd::Constant(sums.gram.rows(), component.factors * factor_variance);
        variances[0] = intercept_variance;
        for (Eigen::Index i = 0; i < std::ssize(terms.columns); ++i)
            variances[i + 1] = component.*terms.columns[i].variance;
        invert_component(model, sums, variances.cwiseSqrt(), model.has_blocks ? component.*terms.block_variance : 0,
                         lane, precision);
    }
    return precision;
}

void PrecisionMultiplier::prepare(const ModeratedModel& model) {
    effects_.resize(model.has_blocks ? model.labelings.front().sizes.size() : 0);
    weighted_.resize(model.fitted_samples.size() + effects_.size());
    coefficients_.resize(round_up_to_panel(model.column_count));
}

PerComponent PrecisionMultiplier::multiply(const ModeratedModel& model, const Precision& precision,
                                           std::span<const float> values, std::span<PerComponent> product) {
    return apply_woodbury(model, precision, values, weighted_.data(), cast_to_vectors(std::span(effects_)),
                          cast_to_vectors(std::span(coefficients_)), cast_to_vectors(product));
}

}  // namespace iloo::moderated
